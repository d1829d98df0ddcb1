package dev.lockstep.admin.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.state.CutoverStep;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Golden;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code detail} of a cut-over's journal as releases stored it. */
class GoldenJournalTest {
  @Test
  void readsEveryJournalWhole() throws IOException {
    Golden.of("journal-*.json", JournalV1.class).assertReadWhole();
    Golden.of("move*.json", JournalEntry.class).assertReadWhole();
  }

  @Test
  void writesTodaysVersion() throws IOException {
    Golden.of("move*.json", JournalEntry.class).assertWrittenAs(JournalEntry.VERSION);
  }

  @Test
  void opensWhatARerunNeeds(@TempDir Path directory) throws Exception {
    JournalEntry entry =
        Journal.parse(
            Golden.text("v1/journal-released.json"),
            "shop-sink",
            ChecksTest.migration(directory, Map.of()));

    assertThat(entry.events()).containsExactly(new TableId("shop", "nightly"));
    assertThat(entry.switches()).isTrue();
    assertThat(entry.position()).isEqualTo("9f0c1d2e-71ca-11e1-9e33-c80aa9429562:1-20");
    assertThat(entry.sinks()).containsExactly("shop-sink");
    assertThat(entry.succession().sources()).containsExactly("shop-sink-reverse-source");
  }

  @Test
  void knowsEveryStoredStep() {
    assertThat(CutoverStep.values())
        .extracting(Enum::name)
        .containsSubsequence("FENCING", "RELEASED", "SWITCHED", "DONE");
  }
}
