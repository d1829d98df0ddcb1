package dev.lockstep.publish.offset;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.wire.Golden;
import dev.lockstep.publish.read.Place;
import dev.lockstep.publish.tables.TableHistory;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The {@code state} of the publisher's offsets, and the records of its history. */
class GoldenOffsetTest {
  private static final int VERSION =
      ((Number) PublishOffset.at("", 0).encode().get("v")).intValue();
  private static final Golden OFFSETS =
      new Golden("offset*.json", state -> (String) decode(state).encode().get("state"));
  private static final Golden HISTORY = Golden.of("history*.json", TableHistory.Entry.class);

  @Test
  void readsEveryVersionWhole() throws IOException {
    OFFSETS.assertReadWhole();
    HISTORY.assertReadWhole();
  }

  @Test
  void writesTodaysVersionOfOffsets() throws IOException {
    OFFSETS.assertWrittenAs(VERSION);
  }

  @Test
  void writesTodaysVersionOfTheHistory() throws IOException {
    HISTORY.assertWrittenAs(TableHistory.VERSION);
  }

  @Test
  void opensABookmarkInsideAPack() throws IOException {
    PublishOffset offset = decode(Golden.text("v1/offset-in-pack.json"));

    assertThat(offset.bookmark().offset()).isEqualTo(42);
    assertThat(offset.bookmark().after()).isEqualTo(new Place(44, 17));
    assertThat(offset.tables().last()).isEqualTo(5);
  }

  @Test
  void opensTheTypesOfATablesColumns() throws IOException {
    assertThat(Golden.open("v1/history-laid-out.json", TableHistory.Entry.class).state().columns())
        .map(column -> column.columnType().describe())
        .containsExactly("bigint", "varbinary(8)", "decimal(6,2)");
  }

  @Test
  void aLaterVersionAsksForAnUpgrade() {
    assertThatThrownBy(() -> PublishOffset.decode(Map.of("v", VERSION + 1L, "state", "{}")))
        .hasMessageContaining("upgrade");
  }

  private static PublishOffset decode(String state) {
    return PublishOffset.decode(Map.of("v", 1L, "state", state));
  }
}
