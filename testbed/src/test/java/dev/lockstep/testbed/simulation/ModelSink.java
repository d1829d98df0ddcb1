package dev.lockstep.testbed.simulation;

import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.sequence.TransactionSequencer;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.state.StoredReplica;
import dev.lockstep.sink.tables.KeyOrder;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A sink task and its target. The real gate and replica decide; the rows are a map. Every commit is
 * checked against the source's history.
 */
final class ModelSink {
  private static final KeyOrder ORDER = (a, b) -> Long.compare(History.keyOf(a), History.keyOf(b));
  private static final int MAX_REWINDS = 100;

  /** What the target has committed. {@code applied} is the last transaction to take effect. */
  private record Durable(
      Map<Long, Long> rows, String replica, int offset, SequencerState sequencer, long applied) {}

  private final History history;
  private final List<Envelope> topic;
  private final Flaw flaw;
  private final Tally tally;
  private final Set<Long> created = new HashSet<>();
  private Durable durable;
  private int pruned;
  private int rewinds;
  private TransactionSequencer.Preference preference;

  private TransactionSequencer sequencer;
  private int next;
  private Map<Long, Long> rows;
  private TargetTable replica;
  private int offset;
  private SequencerState resting;
  private long applied;
  private final List<Message> open = new ArrayList<>();

  ModelSink(History history, List<Envelope> topic, Flaw flaw, Tally tally, int joinAt) {
    this.history = history;
    this.topic = topic;
    this.flaw = flaw;
    this.tally = tally;
    startOver(joinAt);
  }

  /** As {@code force} does. */
  void startOver(int joinAt) {
    durable = new Durable(Map.of(), null, joinAt, SequencerState.EMPTY, 0);
    pruned = joinAt;
    crash();
  }

  void crash() {
    preference = null;
    rewinds = 0;
    load();
  }

  private void load() {
    require(durable.offset() >= pruned, "Kafka has pruned records that the checkpoint needs");
    resting = durable.sequencer();
    sequencer = new TransactionSequencer(resting, preference);
    rows = new HashMap<>(durable.rows());
    replica = durable.replica() == null ? null : StoredReplica.load(durable.replica());
    offset = durable.offset();
    next = offset;
    applied = durable.applied();
    open.clear();
  }

  /** Retention takes all that the sink has acknowledged. */
  void acknowledge() {
    pruned = flaw == Flaw.ACKNOWLEDGES_EARLY ? next : durable.offset();
  }

  /** Half a unit is rolled back, since no more of it has come. */
  void timeOut() {
    if (next == topic.size()) {
      sequencer.abandoned();
      open.clear();
    }
  }

  void read(int records) {
    for (int i = 0; i < records && next < topic.size(); i++) {
      Envelope envelope = topic.get(next);
      Decision decision = sequencer.accept(envelope, next);
      if (decision.rewind() != null) {
        commit();
        require(++rewinds < MAX_REWINDS, "the sink goes back for ever");
        tally.count("rewinds");
        preference = decision.rewind();
        load();
        continue;
      }
      if (flaw == Flaw.SKIPS_DUPLICATE_CHECK && envelope.message() instanceof Message.Change c) {
        write(c);
      }
      apply(decision);
      next++;
      SequencerState state = sequencer.checkpointableState();
      if (state != null || flaw == Flaw.CHECKPOINTS_EARLY) {
        offset = next;
        resting = state == null ? resting : state;
      }
    }
  }

  private void apply(Decision decision) {
    if (decision.abandons()) {
      open.clear();
    }
    if (decision.startsOver()) {
      tally.count("new streams");
      replica = null;
    }
    if (decision.message() != null) {
      open.add(decision.message());
    }
    if (decision.completes()) {
      Message first = open.get(0);
      if (first instanceof Message.Schemas && replica == null) {
        replica = StoredReplica.following(History.TABLE, sequencer.position());
        applied = history.numberOf(sequencer.position());
      } else if (first instanceof Message.Ddl ddl) {
        created.add(ddl.time());
      } else if (replica != null) {
        takeEffect(first);
      }
      open.clear();
    }
  }

  private void takeEffect(Message first) {
    try {
      if (first instanceof Message.Change change) {
        transaction((int) change.time());
      } else if (first instanceof Message.Range range && canUse(range.chunk())) {
        replace(range.chunk());
      } else if (first instanceof Message.Checksum sum && canUse(sum.chunk())) {
        verify(sum.chunk(), sum.digest());
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private boolean canUse(Message.Chunk view) {
    return flaw == Flaw.USES_ANY_VIEW || replica.canUse(view);
  }

  private void transaction(int n) {
    require(n > applied, "a transaction takes effect twice");
    for (int skipped = (int) applied + 1; skipped < n; skipped++) {
      require(history.transaction(skipped).edits().isEmpty(), "a transaction is lost");
    }
    List<Message.Change> changes = opened(Message.Change.class).toList();
    require(changes.size() == history.transaction(n).edits().size(), "a transaction is torn");
    require(!history.transaction(n).creates() || created.contains((long) n), "a CREATE is lost");
    changes.forEach(this::write);
    applied = n;
    tally.count("transactions");
  }

  private void write(Message.Change change) {
    if (change.before() != null) {
      rows.remove(History.keyOf(change.before().row(History.LAYOUT)));
    }
    if (change.after() != null) {
      write(change.after());
    }
  }

  private void write(Image image) {
    Row row = image.row(History.LAYOUT);
    rows.put(History.keyOf(row), (Long) row.get(1));
  }

  private void replace(Message.Chunk view) throws SQLException {
    if (replica.progress().wants(view.keys(), false, ORDER)) {
      List<Row> changedKeys = flaw == Flaw.DELETES_KEYS_LEFT_ASIDE ? List.of() : view.changedKeys();
      History.select(rows, view.keys(), changedKeys)
          .forEach(row -> rows.remove(History.keyOf(row)));
      opened(Message.Rows.class).forEach(copied -> copied.rows().forEach(this::write));
      replica.editProgress().replaced(view.keys(), 0, ORDER);
      tally.count("ranges");
    }
  }

  private void verify(Message.Chunk view, Digest digest) throws SQLException {
    if (replica.progress().copied()) {
      List<Row> held = History.select(rows, view.keys(), view.changedKeys());
      require(History.digest(held).equals(digest), "a checksum differs");
      replica.editProgress().matched(view.keys(), 0, 1, ORDER);
      tally.count("checksums");
    }
  }

  private <T> Stream<T> opened(Class<T> kind) {
    return open.stream().filter(kind::isInstance).map(kind::cast);
  }

  void commit() {
    String saved = replica == null ? null : StoredReplica.save(replica, durable.replica());
    durable = new Durable(Map.copyOf(rows), saved, offset, resting, applied);
    if (replica != null && replica.progress().copied()) {
      require(
          rows.equals(history.state(history.numberOf(resting.position()))),
          "the target is not as the source was at its checkpoint");
    }
  }

  boolean hasHole() {
    return sequencer.hole() != null;
  }

  boolean isVerifiedAtHead() {
    return replica != null
        && replica.state() == Progress.State.VERIFIED
        && history.boundary(history.head()).equals(durable.sequencer().position());
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}
