package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.value.ColumnType.Effort;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTypeTest {
  private final JsonType type = new JsonType();

  @Test
  void marksFollowTheTextWhereasTheServerListsMembersBeforeElements() {
    String text = "{\"a\": [7, {\"b\": 1.5}], \"c:\": \"2024-02-29\"}";
    Object carried = type.read(text.getBytes(UTF_8), "..DNU".getBytes(UTF_8));
    assertThat(carried).isEqualTo("!..U.ND " + text);
    assertThat(JsonType.text(carried)).isEqualTo(text);
    assertThat(JsonTypeList.of(JsonDocument.of(carried))).isEqualTo("..DNU");
  }

  @Test
  void aDecimalThatItsTextRevealsIsCarriedAsEarlierReleasesCarriedIt() {
    assertThat(type.read("[19.90]".getBytes(UTF_8), ".N".getBytes(UTF_8))).isEqualTo("[19.90]");
    assertThat(JsonTypeList.of(JsonDocument.of("[19.90]"))).isEqualTo(".N");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ["1969-12-31 20:00:00.000000"]     | LITERAL
          !.D ["2024-02-29"]                 | LITERAL
          !.S ["2024-02-29 01:02:03.000000"] | SUBQUERY
          !.B ["base64:type252:AA=="]        | SUBQUERY
          !.S ["1969-12-31 20:00:00.000000"] | OWN_STATEMENT
          !.T ["838:00:00.000000"]           | OWN_STATEMENT
          !.B ["base64:type253:AA=="]        | OWN_STATEMENT
          """)
  void aValueThatSqlMayFailToMakeIsReadBack(String carried, Effort effort) {
    assertThat(type.effort(carried)).isEqualTo(effort);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "!.D",
        "!.? [1]",
        "!.N [\"secret\"]",
        "!.T [\"secret\"]",
        "!.B [\"secret\"]",
        "!.B [\"base64:type15:secret'\"]"
      })
  void marksThatDoNotSuitTheTextAreRefusedWithoutQuotingIt(String carried) {
    assertThatThrownBy(() -> type.write(new Sql(), carried))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("not JSON as MySQL prints it")
        .hasNoCause();
  }
}
