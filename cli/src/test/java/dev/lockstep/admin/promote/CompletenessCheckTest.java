package dev.lockstep.admin.promote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.Configs;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompletenessCheckTest {
  @TempDir Path directory;

  @Test
  void aTableThatWasNeverVerifiedIsWhole() throws Exception {
    Check check = check(null, TableState.COPIED);

    assertThat(check.problems()).isEmpty();
    assertThat(check.warnings()).isEmpty();
  }

  @Test
  void aHalfCopiedOrDivergedTableMustBeAcceptedByName() throws Exception {
    for (TableState state : List.of(TableState.COPYING, TableState.DIVERGED)) {
      assertThat(Failure.messages(check(null, state, "shop.other").problems()))
          .contains("--accept-incomplete 'shop.orders'");

      Check accepted = check(null, state, "shop.orders");
      assertThat(accepted.problems()).isEmpty();
      assertThat(accepted.warnings()).singleElement().asString().contains("may lack rows");
    }
  }

  @Test
  void aShapeCannotBeAccepted() throws Exception {
    assertThat(Failure.messages(check("a shape", TableState.VERIFIED, "shop.orders").problems()))
        .contains("lacks columns or rows");
  }

  private Check check(String shape, TableState state, String... accepted) throws Exception {
    Connector sink = new Configs(directory).sink("sink", Map.of()).cluster().sinks().get(0);
    TableId orders = new TableId("shop", "orders");
    TableStatus table =
        new TableStatus(
            orders,
            orders,
            state,
            TableStatus.Standing.REPLICATED,
            null,
            0,
            0,
            0,
            null,
            0,
            0,
            TableStatus.Detail.UNREAD);
    TableFilter scope = new TableFilter(List.of("shop"), List.of(), List.of());
    Checkpoint checkpoint =
        new Checkpoint(
            "t",
            "",
            1,
            1,
            SequencerState.EMPTY,
            scope,
            "",
            true,
            null,
            false,
            shape,
            null,
            null,
            null,
            Map.of());
    return new CompletenessCheck(
            new PromotionOptions(false, null, false, List.of(accepted), List.of()))
        .check(
            List.of(
                new SinkSnapshot(sink, Instant.EPOCH, checkpoint, null, false, List.of(table))));
  }
}
