package dev.lockstep.testbed.joined.simulated;

import static dev.lockstep.testbed.joined.Promise.DELAY_HOLDS;
import static dev.lockstep.testbed.joined.Promise.DURABLE_BEFORE_ACKNOWLEDGED;
import static dev.lockstep.testbed.joined.Promise.EVERYTHING_ENDS;
import static dev.lockstep.testbed.joined.Promise.FENCED_TASKS_ARE_HARMLESS;
import static dev.lockstep.testbed.joined.Promise.ONLY_STATES_OF_THE_SOURCE;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.memory.MemoryServer;
import dev.lockstep.sink.memory.MemoryTable;
import dev.lockstep.sink.memory.MemoryTask;
import dev.lockstep.sink.memory.MemoryTopic;
import dev.lockstep.sink.state.Fenced;
import dev.lockstep.testbed.joined.Platform;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A sink connector and its target. It checks the promises that concern each single commit. */
final class SimulatedSink implements Platform.Sink {
  /** A message of this size makes the batch stream its transaction. */
  private static final long HUGE = 32 << 20;

  private final SimulatedPlatform platform;
  private final Kafka kafka;
  private final Random random;
  private final String database;
  private final MemoryServer server = new MemoryServer();
  private final MemoryTopic topic;
  private final Map<String, String> config = new HashMap<>();
  private Map<String, String> started;
  private MemoryTask task;
  private MemoryTask fenced;
  private boolean forced;

  /** The offset from which the sink has read, if that was not the topic's first. */
  private long joinedAt = Long.MAX_VALUE;

  SimulatedSink(SimulatedPlatform platform, String suffix) {
    this.platform = platform;
    kafka = platform.kafka;
    random = platform.random;
    database = SourceServer.DATABASE + suffix;
    topic = new MemoryTopic(kafka.records, kafka::writtenAt);
    set("name", database);
    set("database.rename", SourceServer.DATABASE + ":" + database);
    set("gap.wait.ms", SimulatedPlatform.GAP_WAIT_MILLIS);
    server.observe(this::check);
  }

  @Override
  public String name() {
    return database;
  }

  @Override
  public void set(String key, Object value) {
    config.compute(key, (same, old) -> value == null ? null : value.toString());
  }

  @Override
  public void start() {
    if (started == null && kafka.losesRecords) {
      joinedAt = random.nextInt(kafka.records.size() + 1);
      topic.trimTo(joinedAt);
      platform.note(name(), "join a trimmed topic");
    }
    server.maxDisplaced = config.containsKey("displaced.max.bytes") ? 0 : Long.MAX_VALUE;
    started = Map.copyOf(config);
    task = null;
    restartTask();
  }

  @Override
  public void stop() {
    task = null;
    fenced = null;
  }

  /** The old task runs on until it finds that it is fenced. */
  @Override
  public void restartTask() {
    fenced = task;
    task = new MemoryTask(server, topic, started, null, platform.clock);
  }

  @Override
  public Platform.Database copy() {
    return new MemoryDatabase(database, server::committed, sql -> server.execute(database, sql));
  }

  @Override
  public Map<String, Platform.Status> status() {
    Map<String, Platform.Status> rows = new TreeMap<>();
    server.tableStatus.forEach(
        (table, row) ->
            rows.put(table.name(), new Platform.Status(row.state().toString(), "" + row.reason())));
    return rows;
  }

  @Override
  public void awaitCaughtUp() {
    int head = platform.server.head();
    platform.await(
        name() + " has caught up",
        () -> {
          Position at = server.checkpoint().sequencer().position();
          return at != null && platform.server.numberOf(at) >= head;
        });
  }

  @Override
  public void skipToEnd() {
    joinedAt = kafka.records.size();
    server.skipTo(joinedAt);
  }

  @Override
  public void crashAfter(int commits) {
    server.loseConnectionAt(2 * commits + 1);
  }

  @Override
  public boolean wasForced() {
    return forced;
  }

  @Override
  public String displacedRows() {
    return server.committed().displaced().toString();
  }

  @Override
  public String storedState() {
    return server.storedState() + displacedRows();
  }

  @Override
  public void readBinlog(Consumer<String> reader) {
    server.binlog.forEach(row -> reader.accept(row.toString()));
    server.binlog.clear();
  }

  /** The apply thread or one of the other connections takes a step. */
  void step() {
    if (task != null && random.nextInt(4) == 0) {
      task.runJob(random.nextInt(3));
    } else if (task != null) {
      apply(random.nextInt(40));
    }
  }

  /** Does all that there is to do at this moment. */
  void catchUp() {
    for (int i = 0; i < 4 && task != null; i++) {
      apply(kafka.records.size());
      task.runJob(i);
      task.runJob(2);
    }
  }

  /** Something goes wrong that the sink must get over by itself. */
  void fault() {
    if (task == null) {
      return;
    }
    switch (random.nextInt(4)) {
      case 0 -> server.loseConnectionAt(random.nextInt(8));
      case 1 -> topic.trimTo(task.acknowledged());
      default -> stepFencedTask();
    }
  }

  private void apply(int messages) {
    boolean faultWasPending = server.faultIsPending();
    try {
      task.step(messages, item -> random.nextInt(60) > 0 ? item : MemoryTask.resized(item, HUGE));
    } catch (Fenced e) {
      throw EVERYTHING_ENDS.broken("the latest task of " + name() + " is fenced", e);
    } catch (Refusal refusal) {
      followAdvice(refusal);
    }
    DURABLE_BEFORE_ACKNOWLEDGED.require(
        task.acknowledged() <= server.checkpointOffset() || server.checkpointOffset() < 0,
        () -> name() + " tells Kafka of an offset that the target has not committed");
    topic.requests.stream()
        .flatMap(request -> request.needs().stream())
        .forEach(
            need ->
                platform.count(
                    need.buckets() == null ? need.kind() + " request" : "narrowed request"));
    kafka.requests.addAll(topic.requests);
    topic.requests.clear();
    if (faultWasPending && !server.faultIsPending() && random.nextBoolean()) {
      platform.note(name(), "the task dies");
      restartTask();
    }
  }

  private void stepFencedTask() {
    if (fenced == null) {
      return;
    }
    int before = server.events.size();
    try {
      fenced.runJob(random.nextInt(3));
      fenced.step(1 + random.nextInt(10), item -> item);
    } catch (Fenced | Refusal e) {
      platform.count("a task finds that it is fenced");
      fenced = null;
    }
    FENCED_TASKS_ARE_HARMLESS.require(
        server.events.size() == before, () -> "a fenced task has changed " + name());
  }

  /** A sink may stop only where records may really be missing. It then offers two ways on. */
  private void followAdvice(Refusal refusal) {
    if (!mayLackRecords() || !refusal.getMessage().contains("force=true")) {
      throw EVERYTHING_ENDS.broken(name() + " stops: " + refusal.getMessage(), refusal);
    } else if (random.nextBoolean()) {
      platform.note(name(), "stop at a gap, and go on from the topic's end");
      skipToEnd();
    } else {
      platform.note(name(), "stop at a gap, and go on with force");
      server.armForce();
      set("force", true);
    }
    start();
  }

  /**
   * A sink that joins while two source tasks run may follow one, and miss what the other stores.
   */
  private boolean mayLackRecords() {
    return kafka.hasLostRecords || joinedAt <= kafka.staleUntil;
  }

  private void check(String event) {
    platform.count(event.split(" ", -1)[0]);
    platform.trace(
        name(), () -> "%s at %d: %s".formatted(event, server.checkpointOffset(), status()));
    if (event.equals("wipe")) {
      EVERYTHING_ENDS.require(mayLackRecords(), () -> name() + " starts over without need");
      forced = true;
      joinedAt = topic.extent().start();
    } else if (event.equals("commit") || event.equals("copy")) {
      Checkpoint checkpoint = server.checkpoint();
      if (checkpoint.sequencer().position() != null) {
        check(checkpoint);
      }
    }
  }

  private void check(Checkpoint checkpoint) {
    SourceServer.Transaction last =
        platform.server.transaction(platform.server.numberOf(checkpoint.sequencer().position()));
    long delay = Long.parseLong(started.getOrDefault("apply.delay.ms", "0"));
    DELAY_HOLDS.require(
        last.time() + delay <= platform.clock.millis()
            || server.tableStatus.values().stream().noneMatch(SimulatedSink::isCopied),
        () -> name() + " is at " + last.end() + " before its time");
    if (checkpoint.offset() == checkpoint.sequencer().movedAt()
        && kafka.records.get((int) checkpoint.offset()).get("op").equals("changes")) {
      platform.count("a checkpoint lies inside a pack");
    }
    // Only a sink that repairs is ever damaged. DDL runs ahead of the checkpoint, under an intent.
    if (started.get("checksum.on.mismatch").equals("fail") && checkpoint.intent() == null) {
      server.tableStatus.forEach(
          (table, status) -> {
            MemoryTable original = last.state().find(status.source());
            // A CREATE ... SELECT makes its table before the checkpoint has come to it.
            if (isCopied(status) && original != null) {
              compare(table, original);
            }
          });
    }
  }

  private static boolean isCopied(MemoryServer.Status table) {
    return table.state() == TableState.COPIED || table.state() == TableState.VERIFIED;
  }

  /** Which columns and which tenants the table should have is left to the oracle. */
  private void compare(TableId name, MemoryTable original) {
    MemoryTable copy = server.committed().get(name);
    List<String> columns =
        copy.layout().names().stream().filter(original.layout().names()::contains).toList();
    int tenant = columns.indexOf("tenant");
    List<Row> found = copy.rows(columns);
    List<Row> wanted = original.rows(columns);
    ONLY_STATES_OF_THE_SOURCE.require(
        found.equals(wanted)
            || found.equals(wanted.stream().filter(row -> row.get(tenant).equals(1L)).toList()),
        () -> "%s has %s%nwhere the source had %s".formatted(name, copy.rows(), original.rows()));
  }
}
