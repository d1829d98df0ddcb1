package dev.lockstep.sink.mysql.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Golden;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The checkpoint and the table state as releases stored them. */
class GoldenStateTest {
  private static final Golden CHECKPOINTS = Golden.of("checkpoint*.json", Checkpoint.class);
  private static final Golden TABLES = Golden.of("table*.json", TargetTable.Saved.class);
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final Position END = Position.parse(UUID + ":1-8:blue:1-2");
  private static final long TIME = 1_700_000_000_123L;

  @Test
  void readsEveryVersionWhole() throws IOException {
    CHECKPOINTS.assertReadWhole();
    TABLES.assertReadWhole();
  }

  @Test
  void writesTodaysVersionOfCheckpoints() throws IOException {
    CHECKPOINTS.assertWrittenAs(StateTables.FORMAT);
  }

  @Test
  void writesTodaysVersionOfTables() throws IOException {
    TABLES.assertWrittenAs(StateTables.FORMAT);
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void opensACheckpointWithAnIntent(String version) throws IOException {
    Checkpoint checkpoint = Golden.open(version + "/checkpoint.json", Checkpoint.class);

    assertThat(checkpoint)
        .extracting(
            Checkpoint::topic,
            Checkpoint::topicId,
            Checkpoint::offset,
            Checkpoint::sourceTime,
            Checkpoint::checksums)
        .containsExactly("shop-stream", "q1Sh-9_ISia_zwGINzRvyQ", 42L, TIME, true);
    assertThat(checkpoint.intent())
        .extracting(Checkpoint.Intent::txn, Checkpoint.Intent::preDdlFingerprint)
        .containsExactly(Position.parse(UUID + ":9"), "a1b2");
    assertThat(checkpoint.sequencer())
        .extracting(
            SequencerState::stream,
            SequencerState::serverUuid,
            SequencerState::position,
            SequencerState::movedAt)
        .containsExactly("5712ea30aaaa", UUID, END, 40L);
    assertThat(checkpoint.sequencer().runs())
        .extracting(SequencerState.Run::id, SequencerState.Run::next, SequencerState.Run::position)
        .containsExactly(tuple("ba9876543210", 7L, null), tuple("0123456789ab", 19L, END));
    assertThat(checkpoint.scope().exclude()).containsExactly("shop\\.tmp");
    DatabaseRename rename = new DatabaseRename(Map.of("shop", "copy"), NameCase.KEPT);
    assertThat(checkpoint.selection())
        .isEqualTo(new TableSelection(checkpoint.scope(), rename, Shape.WHOLE).signature());
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void opensTheCheckpointOfASinkThatHasReadNothing(String version) throws IOException {
    assertThat(Golden.open(version + "/checkpoint-new.json", Checkpoint.class))
        .extracting(
            Checkpoint::offset, Checkpoint::sequencer, Checkpoint::scope, Checkpoint::intent)
        .containsExactly(-1L, SequencerState.EMPTY, null, null);
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void goesOnWithACopyFromItsLastKey(String version) throws IOException {
    TargetTable.Saved table = Golden.open(version + "/table-copying.json", TargetTable.Saved.class);

    assertThat(table)
        .extracting(
            TargetTable.Saved::source,
            TargetTable.Saved::since,
            TargetTable.Saved::confirmed,
            TargetTable.Saved::unindexed,
            TargetTable.Saved::estimatedRows)
        .containsExactly(new TableId("shop", "order lines"), END, true, true, 1200L);
    assertThat(table.definition().columns()).hasSize(5);
    assertThat(table.progress())
        .extracting(Progress::state, Progress::rowsCopied, Progress::reason)
        .containsExactly(Progress.State.COPYING, 9L, "An operator asked for it.");
    assertThat(table.progress().neededRanges(true, true))
        .containsExactly(new Progress.NeededRange(Request.Kind.COPY, new KeyRange(key(9), null)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void goesOnWithAChecksumPassFromItsLastKey(String version) throws IOException {
    Progress progress = progress(version + "/table-verified.json");

    assertThat(progress)
        .extracting(Progress::state, Progress::rowsVerified, Progress::lastVerified)
        .containsExactly(Progress.State.VERIFIED, 9L, TIME);
    assertThat(progress.neededRanges(true, true))
        .containsExactly(
            new Progress.NeededRange(Request.Kind.CHECKSUM, new KeyRange(key(9), null)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void goesOnWithEachRepairFromItsStage(String version) throws IOException {
    Progress progress = progress(version + "/table-diverged.json");

    assertThat(progress)
        .extracting(Progress::state, Progress::reason, Progress::mismatches, Progress::repairs)
        .containsExactly(Progress.State.DIVERGED, "A row was missing.", 4L, 2L);
    assertThat(progress.neededRanges(true, true))
        .containsExactly(
            new Progress.NeededRange(Request.Kind.REPAIR, new KeyRange(key(15), key(20))),
            new Progress.NeededRange(Request.Kind.CHECKSUM, new KeyRange(key(30), key(40))));
    progress.retryFailedRepairs();
    assertThat(progress.neededRanges(true, true))
        .endsWith(new Progress.NeededRange(Request.Kind.REPAIR, new KeyRange(key(50), key(60))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void opensATableThatIsNoLongerReplicated(String version) throws IOException {
    assertThat(Golden.open(version + "/table-released.json", TargetTable.Saved.class))
        .extracting(
            TargetTable.Saved::released, TargetTable.Saved::definition, TargetTable.Saved::since)
        .containsExactly(true, null, null);
  }

  /** A sink takes another hash for a change of its shape. */
  @Test
  void knowsItsOwnShapeAgain() throws IOException {
    Shape shape =
        Shape.parse(
            new ColumnFilter(List.of("shop\\.order lines\\.seen"), List.of()),
            "shop.`order lines`: id IN (1, 2) AND (`größe` = 'é' OR code <> 0x00FF); shop.orders:"
                + " no < 9 AND no <= 8 AND no > 1 AND no >= 2 AND (gone IS NULL OR paid IS NOT"
                + " NULL)");
    TargetTable.Saved table = Golden.open("v2/table-shaped.json", TargetTable.Saved.class);

    assertThat(Golden.open("v2/checkpoint-shaped.json", Checkpoint.class).shape())
        .isEqualTo(shape.signature());
    assertThat(table.mapping().shape())
        .isEqualTo(shape.of(table.source(), table.mapping().stream().names()));
  }

  @Test
  void goesOnWithAReconciliationAndTheBucketsThatDiffered() throws IOException {
    assertThat(progress("v2/table-reconciling.json").neededRanges(true, true))
        .extracting(Progress.NeededRange::keys, Progress.NeededRange::buckets)
        .containsExactlyInAnyOrder(
            tuple(new KeyRange(key(1), key(9)), new Buckets(8, List.of(1, 5))),
            tuple(new KeyRange(key(20), null), null));
  }

  @Test
  void opensATableThatIsSetAside() throws IOException {
    Progress progress = progress("v2/table-set-aside.json");

    assertThat(progress.state()).isEqualTo(Progress.State.DIVERGED);
    assertThat(progress.reason()).contains("It is no InnoDB table.");
  }

  private static Progress progress(String name) throws IOException {
    return Golden.open(name, TargetTable.Saved.class).progress();
  }

  private static Row key(long id) {
    return new Row(id, "é", new byte[] {0, -1});
  }
}
