package dev.lockstep.common.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.stream.Message;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NewerFormatTest {
  private static final String END = "{\"type\":\"range_end\",%s\"whole\":true}";

  @Test
  void skipsAFieldThatIsMarkedAsIgnorable() {
    assertThat(decode(2, "range_end", END.formatted("\"x-hint\":{\"a\":[1]},")))
        .isEqualTo(new Message.RangeEnd(true));
  }

  @Test
  void skipsARecordThatIsMarkedAsIgnorableWhateverItsVersion() {
    assertThat(decode(9, "x-hint", "")).isEqualTo(new Message.Ignorable());
  }

  @Test
  void refusesALaterVersionAndAnUnmarkedField() {
    assertThatThrownBy(() -> decode(99, "range_end", END.formatted("")))
        .isInstanceOf(NewerFormat.class)
        .hasMessageContaining("version 99");
    assertThatThrownBy(() -> decode(2, "range_end", END.formatted("\"hint\":1,")))
        .isInstanceOf(NewerFormat.class);
  }

  @Test
  void aMissingFieldIsDamageEvenIfItMayBeNull() {
    assertThatThrownBy(() -> decode(2, "recopy", "{\"type\":\"recopy\",\"tables\":[]}"))
        .isInstanceOf(IllegalArgumentException.class)
        .isNotInstanceOf(NewerFormat.class);
  }

  private static Message decode(int version, String op, String body) {
    return new RecordDecoder()
        .decode(Map.of("v", version, "stream", "s", "run", "r", "seq", 0, "op", op, "body", body))
        .get(0)
        .message();
  }
}
