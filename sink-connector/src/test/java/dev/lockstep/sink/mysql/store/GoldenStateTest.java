package dev.lockstep.sink.mysql.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.state.StateTable;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Golden;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.tables.NeededRange;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.StoredTable;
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
  private static final Golden TABLES = Golden.of("table*.json", StoredTable.class);

  /** No sink has stored an unwritten table that takes changes, as the file for that field does. */
  private static final Golden OPENED_TABLES =
      new Golden(
          "table-{[!u]*,uncompared}.json",
          stored -> Json.write(open(Json.read(stored, StoredTable.class)).stored()));

  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final Position END = Position.parse(UUID + ":1-8:blue:1-2");
  private static final long TIME = 1_700_000_000_123L;

  @Test
  void readsEveryVersionWhole() throws IOException {
    CHECKPOINTS.assertReadWhole();
    TABLES.assertReadWhole();
    OPENED_TABLES.assertReadWhole();
  }

  @Test
  void writesTodaysVersionOfCheckpoints() throws IOException {
    CHECKPOINTS.assertWrittenAs(StateTable.FORMAT);
  }

  @Test
  void writesTodaysVersionOfTables() throws IOException {
    OPENED_TABLES.assertWrittenAs(StateTable.FORMAT);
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
    RenameRules rename = new RenameRules(Map.of("shop", "copy"), Map.of(), NameCase.KEPT);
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
    StoredTable table = Golden.open(version + "/table-copying.json", StoredTable.class);

    assertThat(table)
        .extracting(
            StoredTable::source,
            StoredTable::since,
            StoredTable::confirmed,
            StoredTable::unindexed,
            StoredTable::estimatedRows)
        .containsExactly(new TableId("shop", "order lines"), END, true, true, 1200L);
    assertThat(table.definition().columns()).hasSize(5);
    assertThat(open(table).progress())
        .extracting(Progress::state, Progress::rowsCopied)
        .containsExactly(TableState.COPYING, 9L);
    assertThat(open(table).reason()).isEqualTo("An operator asked for it.");
    assertThat(open(table).progress().neededRanges(true, true))
        .containsExactly(new NeededRange(Request.Kind.COPY, new KeyRange(key(9), null), null));
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void goesOnWithAChecksumPassFromItsLastKey(String version) throws IOException {
    Progress progress = progress(version + "/table-verified.json");

    assertThat(progress)
        .extracting(
            Progress::state,
            each -> each.proof().rowsVerified(),
            each -> each.proof().lastVerified())
        .containsExactly(TableState.VERIFIED, 9L, TIME);
    assertThat(progress.neededRanges(true, true))
        .containsExactly(new NeededRange(Request.Kind.CHECKSUM, new KeyRange(key(9), null), null));
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void goesOnWithEachRepairFromItsStage(String version) throws IOException {
    TargetTable table = open(Golden.open(version + "/table-diverged.json", StoredTable.class));
    Progress progress = table.progress();

    assertThat(progress)
        .extracting(
            Progress::state,
            each -> table.reason(),
            each -> each.proof().mismatches(),
            Progress::repairs)
        .containsExactly(TableState.DIVERGED, "A row was missing.", 4L, 2L);
    assertThat(progress.neededRanges(true, true))
        .containsExactly(
            new NeededRange(Request.Kind.REPAIR, new KeyRange(key(15), key(20)), null),
            new NeededRange(Request.Kind.CHECKSUM, new KeyRange(key(30), key(40)), null));
    progress.work().retryRepairs();
    assertThat(progress.neededRanges(true, true))
        .endsWith(new NeededRange(Request.Kind.REPAIR, new KeyRange(key(50), key(60)), null));
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void opensATableThatIsNoLongerReplicated(String version) throws IOException {
    assertThat(Golden.open(version + "/table-released.json", StoredTable.class))
        .extracting(StoredTable::released, StoredTable::definition, StoredTable::since)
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
    StoredTable table = Golden.open("v2/table-shaped.json", StoredTable.class);

    assertThat(Golden.open("v2/checkpoint-shaped.json", Checkpoint.class).shape())
        .isEqualTo(shape.signature());
    assertThat(table.mapping().shape())
        .isEqualTo(shape.of(table.source(), table.mapping().stream().names()));
  }

  @Test
  void goesOnWithAReconciliationAndTheBucketsThatDiffered() throws IOException {
    assertThat(progress("v2/table-reconciling.json").neededRanges(true, true))
        .extracting(NeededRange::keys, NeededRange::buckets)
        .containsExactlyInAnyOrder(
            tuple(new KeyRange(key(1), key(9)), new Buckets(8, List.of(1, 5))),
            tuple(new KeyRange(key(20), null), null));
  }

  @Test
  void opensATableThatIsSetAside() throws IOException {
    TargetTable table = open(Golden.open("v2/table-set-aside.json", StoredTable.class));

    assertThat(table.state()).isEqualTo(TableState.DIVERGED);
    assertThat(table.reason()).contains("It is no InnoDB table.");
  }

  private static Progress progress(String name) throws IOException {
    return open(Golden.open(name, StoredTable.class)).progress();
  }

  private static TargetTable open(StoredTable stored) {
    return new TargetTable(stored.source(), stored);
  }

  private static Row key(long id) {
    return new Row(id, "é", new byte[] {0, -1});
  }
}
