package dev.lockstep.common.shape;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.LayoutText;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShapeTest {
  private static final TableId TABLE = new TableId("shop", "t");
  private static final Layout LAYOUT =
      new LayoutText(
              List.of("n", "d", "s", "e", "at", "raw", "f", "body"),
              List.of(
                  "bigint unsigned",
                  "decimal(6,2)",
                  "varchar(9) collate utf8mb4_0900_ai_ci",
                  "enum('a','b') collate utf8mb4_bin",
                  "datetime(3)",
                  "binary(2)",
                  "double",
                  "text collate utf8mb4_bin"),
              List.of(0))
          .layout(TABLE);
  private static final Row ROW =
      new Row(
          "18446744073709551615",
          "-1.50",
          "é;'",
          2L,
          "2030-01-31 00:00:00.000",
          new byte[] {0, -1},
          null,
          null);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          n = 18446744073709551615                 | true
          n > 18446744073709551614                 | true
          N in (1, 2,)                             | false
          d = -1.5 and d >= '-1.50' AND d < -.5    | true
          s = 'é;'''                               | true
          s = 'E;'''                               | false
          s > 'z'                                  | true
          e = 'b'                                  | true
          e NOT IN ('b')                           | false
          `at` = '2030-01-31'                      | true
          at < '2030-01-31 00:00:00.000001'        | true
          raw = x'00FF' AND raw <> 0x00            | true
          f IS NULL                                | true
          f IS NOT NULL OR n = 1 AND d = 1         | false
          n = 1 AND d = 1 OR e != 'a'              | true
          n = 1 AND (d = 1 OR e != 'a')            | false
          """)
  void evaluatesAPredicate(String predicate, boolean keeps) {
    assertThat(matcher(predicate).test(ROW)).isEqualTo(keeps);
  }

  @Test
  void noComparisonHoldsForNull() {
    assertThat(matcher("d <> 1 OR d NOT IN (1) OR d < 1 OR d >= 1").test(new Row(new Object[8])))
        .isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          t: n = 1                          | needs '.' at character 2
          shop.t n = 1                      | needs ':'
          shop.t: n LIKE 'a%'               | needs =, <>
          shop.t: n = NULL                  | IS NULL
          shop.t: n = SLEEP(1)              | needs a number
          shop.t: n = 1, shop.u: n = 2      | a semicolon
          shop.t: (n = 1                    | needs ')' at its end
          shop.t: s = 'open                 | never closed
          shop.t: n = 1; shop.t: n = 2      | twice
          """)
  void saysWhatAMalformedFilterNeeds(String typed, String message) {
    assertThatThrownBy(() -> Shape.parse(ColumnFilter.NONE, typed))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          gone = 1        | lacks
          s = 1           | text in quotes
          n = 'one'       | a number
          e = 'B'         | its labels
          e < 'b'         | only with
          at > '31.1.30'  | a date
          f = 1           | cannot compare
          body IS NULL    | may be large
          """)
  void refusesWhatMySqlCouldReadOtherwise(String predicate, String message) {
    assertThatThrownBy(() -> matcher(predicate))
        .isInstanceOf(TableRefusal.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"t", "_t_new", "__t_old", "_t_gho", "_t_20300131093000_del"})
  void coversTheTablesOfAnOnlineSchemaChange(String name) {
    Shape shape =
        Shape.parse(new ColumnFilter(List.of("shop\\.t\\.S"), List.of()), "shop.t: n = 1;");

    assertThat(shape.of(new TableId("shop", name), LAYOUT.names()))
        .isEqualTo(new TableShape(List.of("s"), shape.rows().get(0).condition()));
    assertThat(shape.of(new TableId("shop", name + "2"), LAYOUT.names()).whole()).isTrue();
  }

  @Test
  void travelsInARequestAsData() {
    Request request =
        Request.reporting("sink", 1, null)
            .with(
                Shape.parse(
                    new ColumnFilter(List.of("a.b.c"), List.of()),
                    "shop.t: s IN ('\\'; DROP') OR n IS NULL"));

    assertThat(Json.read(Json.write(request), Request.class)).isEqualTo(request);
  }

  private static Predicate<Row> matcher(String predicate) {
    return Shape.parse(ColumnFilter.NONE, " shop.t : " + predicate + " ; ")
        .of(TABLE, LAYOUT.names())
        .matcher(LAYOUT);
  }
}
