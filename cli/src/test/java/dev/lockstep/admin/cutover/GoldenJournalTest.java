package dev.lockstep.admin.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.state.CutoverStep;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Golden;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The {@code detail} of a cut-over's journal as releases stored it. It has no version number. */
class GoldenJournalTest {
  @Test
  void readsEveryJournalWhole() throws IOException {
    Golden.of("journal*.json", JournalEntry.class).assertReadWhole();
  }

  @Test
  void opensWhatARerunNeeds() throws IOException {
    JournalEntry entry = Golden.open("v1/journal-released.json", JournalEntry.class);

    assertThat(entry.events()).containsExactly(new TableId("shop", "nightly"));
    assertThat(entry.switches()).isTrue();
    assertThat(entry.position()).isEqualTo("9f0c1d2e-71ca-11e1-9e33-c80aa9429562:1-20");
    assertThat(entry.reverse().source()).isEqualTo("shop-sink-reverse-source");
  }

  @Test
  void knowsEveryStoredStep() {
    assertThat(CutoverStep.values())
        .extracting(Enum::name)
        .containsSubsequence("FENCING", "RELEASED", "SWITCHED", "DONE");
  }
}
