package dev.lockstep.admin.follow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.StoredDoubts;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RenamingTest {
  private final Renaming renaming = Renaming.parse("shop:store");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "shop\\.users\\.email",
        "shop.users\\.email",
        "shop[.]users[.]email",
        "\\Qshop\\E\\.users\\..*",
        "(?i)SHOP\\.users\\.email",
        "(shop|crm)\\.users\\.email",
        "crm\\.users\\.id|shop\\.users\\.email",
        "sh.*\\.users\\.email",
        "st.*\\.users\\.email",
        "shop.*",
        ".*\\.email",
        ".*email.*"
      })
  void aPatternChoosesTheSameColumnsUnderTheNewName(String pattern) {
    String translated = new DatabasePatterns(renaming.databases(), 0).apply(pattern);
    for (String database : List.of("shop", "crm", "stock", "shop_eu", "store_eu")) {
      for (String rest : List.of(".users.email", ".users.id", ".orders.email")) {
        assertThat(Pattern.matches(translated, renaming.rules().apply(database) + rest))
            .as("%s on %s%s", translated, database, rest)
            .isEqualTo(Pattern.matches(pattern, database + rest));
      }
    }
  }

  @Test
  void noticesAPatternThatItCannotTranslate() {
    DatabasePatterns patterns = new DatabasePatterns(renaming.databases(), 0);
    assertThat(patterns.misses("(shop\\.users|shop\\.staff)\\.email")).isTrue();
    assertThat(patterns.misses("crm\\.shop\\.email")).isFalse();
  }

  @Test
  void aSinkKeepsItsFiltersAndWritesToTheSameTables() {
    Map<String, String> config =
        Map.of(
            "row.filter", "shop.*: note = 'a; shop.b'; crm.shop: id > 1; `shop`.t: TRUE",
            "table.rename", "shop.users:crm.people",
            "database.rename", "crm:people");
    assertThat(renaming.config(Role.SINK, config))
        .containsEntry(
            "row.filter", "`store`.*: note = 'a; shop.b'; crm.shop: id > 1; `store`.t: TRUE")
        .containsEntry("table.rename", "`store`.`users`:`crm`.`people`")
        .containsEntry("database.rename", "crm:people,store:shop");
    assertThat(renaming.config(Role.SINK, Map.of("database.rename", "shop:reports")))
        .containsEntry("database.rename", "store:reports");
    assertThat(renaming.config(Role.SINK, Map.of("database.rename", "shop:store")))
        .containsEntry("database.rename", "");
  }

  @Test
  void aMoveBackUndoesTheRenaming() {
    assertThat(renaming.then(renaming.inverse())).isEqualTo(Renaming.NONE);
  }

  @Test
  void aColumnInDoubtStaysWithheld() {
    TableId users = new TableId("shop", "users");
    Selection before =
        selection("shop", "")
            .learning(Map.of(users, List.of("id", "email")))
            .accepted()
            .seeing(users, List.of("id", "email"))
            .seeing(users, List.of("id", "contact"));
    assertThat(before.columns().excludes(users, "contact")).isTrue();

    Selection after = selection("store", renaming.doubts(StoredDoubts.write(before)));
    assertThat(after.isAccepted()).isTrue();
    assertThat(after.columns().excludes(new TableId("store", "users"), "contact")).isTrue();
  }

  private static Selection selection(String database, String doubts) {
    ColumnFilter columns = new ColumnFilter(List.of(database + "\\.users\\.email"), List.of());
    return Selection.of(
        table -> true,
        Shape.parse(columns, database + ".users: id > 1"),
        StoredDoubts.read(doubts));
  }
}
