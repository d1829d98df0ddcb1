package dev.lockstep.common.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;

class TableFilterTest {
  private final TableFilter filter =
      new TableFilter(List.of(" shop", ""), List.of(".*\\.a ", ".*\\.b.*"), List.of("shop.bad"));

  @Test
  void matchesWholeNamesByLetterCaseAndLetsExcludeWin() {
    assertThat(filter.matches(new TableId("shop", "a"))).isTrue();
    assertThat(filter.matches(new TableId("shop", "b\nc"))).isTrue();
    assertThat(filter.matches(new TableId("shop", "ab"))).isFalse();
    assertThat(filter.matches(new TableId("shop", "A"))).isFalse();
    assertThat(filter.matches(new TableId("shop", "bad"))).isFalse();
    assertThat(filter.matches(new TableId("other", "a"))).isFalse();
  }

  @Test
  void takesEverythingWhenNothingIsListed() {
    TableFilter all = new TableFilter(List.of(), List.of(" "), List.of(""));

    assertThat(all.matches(new TableId("any", "thing"))).isTrue();
  }

  @Test
  void namesIncludePatternsThatMatchNothing() {
    assertThat(filter.unmatched(List.of(new TableId("shop", "a")))).containsExactly(".*\\.b.*");
  }

  @Test
  void travelsAsJson() throws JsonProcessingException {
    ObjectMapper json = new ObjectMapper();

    assertThat(json.readValue(json.writeValueAsString(filter), TableFilter.class))
        .isEqualTo(filter)
        .isNotEqualTo(new TableFilter(filter.databases().names(), filter.include(), List.of()));
  }

  @Test
  void refusesAPatternThatIsNoRegularExpression() {
    assertThatThrownBy(() -> TableFilter.PATTERNS.ensureValid("some.key", List.of("a", "*.b")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("some.key", "*.b");
  }
}
