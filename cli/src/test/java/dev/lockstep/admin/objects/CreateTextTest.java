package dev.lockstep.admin.objects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.NameCase;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CreateTextTest {
  /** DB stands where {@code shop} is the database. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT shop.shop, shop.item, DB.shop.id, shop.* FROM DB.shop, DB.item ORDER BY 1, shop.id",
        "SELECT EXTRACT(YEAR FROM shop.born), DB.rate(shop.id) FROM (DB.item shop JOIN DB.t)",
        "SELECT shop.item FROM (SELECT 1 item FROM DB.t) shop WHERE 1 IN (2, shop.item)",
        "UPDATE DB.item shop, DB.t SET shop.item = 1, shop.t = 2",
        "INSERT DB.shop (id) VALUES (1) ON DUPLICATE KEY UPDATE shop.shop = 2",
        "DELETE shop FROM DB.shop JOIN DB.t USING (id) WHERE shop.shop = @shop.t",
        "BEGIN CALL DB.shop; TRUNCATE DB.shop; DROP TABLE IF EXISTS DB.t, DB.shop; END",
        "BEGIN CREATE TABLE DB.t LIKE DB.shop; RENAME TABLE DB.shop TO DB.old; END",
        "BEGIN SELECT shop.id FROM shop; ALTER EVENT DB.nightly DISABLE; END"
      })
  void renamesADatabaseButNoTableOrAliasOfItsName(String body) {
    CreateText renamed =
        Definitions.procedure(body.replace("DB", "shop"))
            .text()
            .renamed(Map.of("shop", "copy"), NameCase.KEPT);

    assertThat(renamed).isEqualTo(Definitions.procedure(body.replace("DB", "`copy`")).text());
  }

  @Test
  void aTriggersRowIsNoDatabase() {
    CreateText text = Definitions.trigger("INSERT INTO old.log VALUES (old.id)").text();

    assertThat(text.renamed(Map.of("old", "copy"), NameCase.KEPT).bytes())
        .endsWith("INSERT INTO `copy`.log VALUES (old.id)");
  }

  @Test
  void anInertProgramHasNoDefinerAndNeverReachesItsBody() {
    StoredObject function =
        Definitions.of(
            StoredObject.Kind.FUNCTION,
            "f",
            "() RETURNS char(1) CHARSET latin1 NO SQL data: BEGIN RETURN 1; END -- note");

    assertThat(function.text().inert(function.kind()).bytes())
        .isEqualToIgnoringWhitespace(
            "CREATE FUNCTION `f`() RETURNS char(1) CHARSET latin1 NO SQL"
                + " IF FALSE THEN data: BEGIN RETURN 1; END; END IF");
    assertThat(function.definer()).isEqualTo("`app`@`%`");
  }
}
