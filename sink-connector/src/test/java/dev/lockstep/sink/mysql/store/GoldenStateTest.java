package dev.lockstep.sink.mysql.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The checkpoint and the table state as releases stored them. Each folder in {@code golden} is one
 * format. Written again, the newest comes out as it was, and an older one keeps all its fields.
 */
@ParameterizedClass
@MethodSource("formats")
class GoldenStateTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final Position END = Position.parse(UUID + ":1-8:blue:1-2");
  private static final long TIME = 1_700_000_000_123L;

  private final Path folder;

  GoldenStateTest(Path folder) {
    this.folder = folder;
  }

  /** The newest first. */
  static List<Path> formats() throws IOException {
    try (Stream<Path> folders = Files.list(Path.of("src/test/resources/golden"))) {
      return folders.sorted(Comparator.reverseOrder()).toList();
    }
  }

  @Test
  void opensACheckpointWithAnIntent() throws IOException {
    Checkpoint checkpoint = open("checkpoint.json", Checkpoint.class);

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

  @Test
  void opensTheCheckpointOfASinkThatHasReadNothing() throws IOException {
    assertThat(open("checkpoint-new.json", Checkpoint.class))
        .extracting(
            Checkpoint::offset, Checkpoint::sequencer, Checkpoint::scope, Checkpoint::intent)
        .containsExactly(-1L, SequencerState.EMPTY, null, null);
  }

  @Test
  void goesOnWithACopyFromItsLastKey() throws IOException {
    TargetTable.Saved table = open("table-copying.json", TargetTable.Saved.class);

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

  @Test
  void goesOnWithAChecksumPassFromItsLastKey() throws IOException {
    Progress progress = open("table-verified.json", TargetTable.Saved.class).progress();

    assertThat(progress)
        .extracting(Progress::state, Progress::rowsVerified, Progress::lastVerified)
        .containsExactly(Progress.State.VERIFIED, 9L, TIME);
    assertThat(progress.neededRanges(true, true))
        .containsExactly(
            new Progress.NeededRange(Request.Kind.CHECKSUM, new KeyRange(key(9), null)));
  }

  @Test
  void goesOnWithEachRepairFromItsStage() throws IOException {
    Progress progress = open("table-diverged.json", TargetTable.Saved.class).progress();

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

  @Test
  void opensATableThatIsNoLongerReplicated() throws IOException {
    assertThat(open("table-released.json", TargetTable.Saved.class))
        .extracting(
            TargetTable.Saved::released, TargetTable.Saved::definition, TargetTable.Saved::since)
        .containsExactly(true, null, null);
  }

  private <T> T open(String name, Class<T> type) throws IOException {
    String golden = Files.readString(folder.resolve(name));
    T value = Json.read(golden, type);
    String written = Json.write(value);
    // From here they are copied to the folder of a new format.
    Files.writeString(
        Files.createDirectories(Path.of("target/golden")).resolve(name), written + "\n");
    assertHolds(JSON.readTree(written), JSON.readTree(golden), name);
    if (folder.equals(formats().get(0))) {
      assertThat(JSON.readTree(written)).isEqualTo(JSON.readTree(golden));
    }
    return value;
  }

  private static void assertHolds(JsonNode actual, JsonNode golden, String path) {
    if (golden.isObject()) {
      golden
          .properties()
          .forEach(
              f -> assertHolds(actual.path(f.getKey()), f.getValue(), path + "." + f.getKey()));
    } else if (golden.isArray() && golden.size() == actual.size()) {
      for (int i = 0; i < golden.size(); i++) {
        assertHolds(actual.path(i), golden.get(i), path + "." + i);
      }
    } else {
      assertThat(actual.toString()).as(path).isEqualTo(golden.toString());
    }
  }

  private static Row key(long id) {
    return new Row(id, "é", new byte[] {0, -1});
  }
}
