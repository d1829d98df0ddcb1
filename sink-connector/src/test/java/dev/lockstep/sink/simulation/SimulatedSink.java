package dev.lockstep.sink.simulation;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.memory.MemoryServer;
import dev.lockstep.sink.memory.MemoryTask;
import dev.lockstep.sink.memory.MemoryTopic;
import dev.lockstep.sink.state.Fenced;
import dev.lockstep.sink.tables.TargetTable;
import java.time.InstantSource;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.LongPredicate;
import org.apache.kafka.connect.data.Struct;

/**
 * A sink connector and its target. After each commit, the target is checked against the source's
 * history.
 */
final class SimulatedSink {
  /** Enough to make the batch stream the transaction. */
  private static final long HUGE = 32 << 20;

  private final History history;
  private final List<Struct> records;
  private final Random random;
  private final InstantSource clock;
  private final Tally tally;
  private final LongPredicate mayStop;
  private final MemoryServer server = new MemoryServer();
  private final MemoryTopic topic;
  private final Map<String, String> settings = new HashMap<>(Map.of("gap.wait.ms", "3600000"));
  private final Set<TableId> damaged = new HashSet<>();
  private MemoryTask task;
  private MemoryTask fenced;
  private long joinedAt;

  /**
   * @param mayStop whether a sink that joined at this offset can have met a real gap
   */
  SimulatedSink(
      History history,
      List<Struct> records,
      Random random,
      InstantSource clock,
      Tally tally,
      int joinAt,
      LongPredicate mayStop) {
    this.history = history;
    this.records = records;
    this.random = random;
    this.clock = clock;
    this.tally = tally;
    this.mayStop = mayStop;
    joinedAt = joinAt == 0 ? Long.MAX_VALUE : joinAt;
    topic = new MemoryTopic(records);
    topic.trimTo(joinAt);
    // Repair would hide a wrong apply, so most sinks fail on a mismatch.
    if (random.nextInt(3) == 0) {
      settings.put("checksum.on.mismatch", "repair");
    }
    if (random.nextInt(3) == 0) {
      restoreBackup();
    }
    server.observe(this::check);
    restart();
  }

  /**
   * Gives the target an earlier state of the source with a wrong row in it, for the sink to adopt.
   */
  private void restoreBackup() {
    settings.put("existing.tables", "adopt");
    for (TableDefinition table : History.TABLES) {
      server.create(table);
      server.rows(table.id()).putAll(history.rows(random.nextInt(history.head() + 1), table.id()));
      long key = random.nextInt(History.KEYS);
      server.rows(table.id()).put(key, new Row(key, -1L));
    }
  }

  /** Starts a new task. The old one runs on until it finds that it is fenced. */
  void restart() {
    fenced = task;
    task = new MemoryTask(server, topic, settings, null, clock);
  }

  void step(int messages) {
    try {
      task.step(messages, this::perhapsHuge);
    } catch (Fenced e) {
      throw new AssertionError("the latest task is fenced", e);
    } catch (Refusal refusal) {
      require(refusal.getMessage().contains("force=true"), "a sink stops: " + refusal.getMessage());
      stopped(refusal.getMessage());
      server.armForce();
      settings.put("force", "true");
      task = null;
      restart();
    }
    require(
        task.acknowledged() <= server.checkpointOffset() || server.checkpointOffset() < 0,
        "Kafka is told of an offset that the target has not committed");
  }

  void stepFencedTask() {
    if (fenced == null) {
      return;
    }
    int before = server.events.size();
    try {
      fenced.runJob(random.nextInt(3));
      fenced.step(1 + random.nextInt(10), item -> item);
    } catch (Fenced | Refusal e) {
      tally.count("fenced tasks");
      fenced = null;
    }
    require(server.events.size() == before, "a fenced task has changed the target");
  }

  private Inbox.Item perhapsHuge(Inbox.Item item) {
    return random.nextInt(30) > 0
        ? item
        : new Inbox.Item(
            item.offset(), item.last(), item.envelope(), item.defect(), HUGE, item.origin(), 0);
  }

  void runJob() {
    task.runJob(random.nextInt(3));
  }

  void loseConnectionSoon() {
    server.loseConnectionAt(random.nextInt(6));
  }

  /** Retention takes all that the sink has acknowledged. */
  void trimTopic() {
    topic.trimTo(task.acknowledged());
  }

  List<Request> takeRequests() {
    List<Request> taken = List.copyOf(topic.requests);
    topic.requests.clear();
    taken.stream()
        .flatMap(request -> request.needs().stream())
        .filter(need -> need.buckets() != null)
        .forEach(need -> tally.count("narrowed ranges"));
    return taken;
  }

  /** Someone else writes to the target, if the sink repairs. */
  void damage() {
    TableId table = History.TABLES.get(random.nextInt(History.TABLES.size())).id();
    if (settings.containsKey("checksum.on.mismatch") && server.rows(table) != null) {
      long key = random.nextInt(History.KEYS);
      server.rows(table).put(key, new Row(key, -1L));
      damaged.add(table);
    }
  }

  boolean isVerifiedAtHead() {
    Collection<TargetTable> tables = server.tables().all();
    boolean verified =
        tables.size() == History.TABLES.size()
            && history.boundary(history.head()).equals(server.checkpoint().sequencer().position())
            && tables.stream()
                .allMatch(
                    table ->
                        table.state() == TableState.VERIFIED
                            && server
                                .rows(table.target())
                                .equals(history.rows(history.head(), table.target())));
    if (verified && tables.stream().anyMatch(table -> table.progress().repairs() > 0)) {
      tally.count("repairs");
    }
    return verified;
  }

  private void check(String event) {
    tally.count(event.split(" ", -1)[0]);
    if (event.equals("wipe")) {
      stopped("force has acted");
      joinedAt = topic.extent().start();
      return;
    }
    Checkpoint checkpoint = server.checkpoint();
    if (isInsidePack(checkpoint)) {
      tally.count("checkpoints inside a pack");
    }
    for (TargetTable table : server.tables().all()) {
      if (table.progress().reconciling()) {
        tally.count("commits while reconciling");
      } else if (table.progress().copied() && !damaged.contains(table.target())) {
        int at = history.numberOf(checkpoint.sequencer().position());
        require(
            history.rows(at, table.target()).equals(server.rows(table.target())),
            "the target is not as the source was at its checkpoint");
        require(table.progress().proof().mismatches() == 0, "a checksum raises a false alarm");
      }
    }
  }

  private boolean isInsidePack(Checkpoint checkpoint) {
    return checkpoint.offset() == checkpoint.sequencer().movedAt()
        && checkpoint.offset() >= 0
        && records.get((int) checkpoint.offset()).get("op").equals("changes");
  }

  private void stopped(String why) {
    require(mayStop.test(joinedAt), "a sink stops although nothing was lost: " + why);
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}
