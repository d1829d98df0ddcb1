package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.offset.Cursor;
import dev.lockstep.testbed.joined.Platform;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The source connector: its stored offset, its task, and stale tasks that Connect has given up. */
final class SimulatedSource implements Platform.Source {
  private static final int MOST_TASKS = 3;

  /** Time passes in leaps here, so a short interval would leave no moment without a pass. */
  private static final long CHECKSUM_INTERVAL_MILLIS = 30_000;

  private final SimulatedPlatform platform;
  private final Kafka kafka;
  private final Random random;
  private final Map<String, String> config = new HashMap<>();

  /** The run of each task. The last is that of the task which Connect knows of. */
  private final List<SourceRun> runs = new ArrayList<>();

  private Producer.Offset stored;

  SimulatedSource(SimulatedPlatform platform) {
    this.platform = platform;
    kafka = platform.kafka;
    random = platform.random;
  }

  @Override
  public String name() {
    return "source connector";
  }

  @Override
  public void set(String key, Object value) {
    config.compute(key, (same, old) -> value == null ? null : value.toString());
  }

  @Override
  public void start() {
    stop();
    addTask();
  }

  @Override
  public void stop() {
    endStaleTasks();
    runs.forEach(this::flush);
    runs.clear();
  }

  @Override
  public void restartTask() {
    runs.remove(runs.size() - 1);
    addTask();
  }

  @Override
  public void resetOffsets() {
    stored = null;
  }

  @Override
  public boolean hasOffset() {
    return stored != null;
  }

  @Override
  public void recopy(String table, String connector) {
    Request.Need need =
        Request.Need.whole(
            Request.Kind.RECOPY, table == null ? null : new TableId(SourceServer.DATABASE, table));
    endStaleTasks();
    kafka.requests.add(new Request(connector, Request.OPERATOR, false, List.of(need)));

    SourceRun run = runs.get(0);
    announce(run);
    run.serveRequests();
    announce(run);
    flush(run);
  }

  private void addTask() {
    String excluded = config.get("table.exclude.list");
    SourceRun.Settings settings =
        new SourceRun.Settings(
            new TableFilter(
                DatabaseList.of(
                    List.of(config.getOrDefault("database.include.list", SourceServer.DATABASE))),
                List.of(),
                excluded == null ? List.of() : List.of(excluded),
                null),
            CHECKSUM_INTERVAL_MILLIS,
            config.containsKey("first.copy"));
    runs.add(
        newRun(
            settings, new Producer(kafka, random, stored == null ? newStream(settings) : stored)));
  }

  private Producer.Offset newStream(SourceRun.Settings settings) {
    Cursor cursor =
        settings.copiesOnRequest()
            ? new Cursor(Cursor.Pass.NONE, List.of(), false, platform.clock.millis(), null)
            : new Cursor(Cursor.Pass.COPY, List.of(), true, 0, null);
    return new Producer.Offset(
        Integer.toHexString(random.nextInt()), platform.server.head(), cursor);
  }

  private SourceRun newRun(SourceRun.Settings settings, Producer producer) {
    return new SourceRun(settings, platform.server, kafka, producer, platform.clock, random);
  }

  /** One of a task's threads takes a step. */
  void step() {
    if (runs.isEmpty()) {
      return;
    }
    SourceRun run = runs.get(random.nextInt(runs.size()));
    int dice = random.nextInt(100);
    if (dice < 15) {
      run.readTransaction();
    } else if (dice < 30) {
      run.readSchemas();
    } else if (dice < 75) {
      run.readChunk(dice);
    } else if (dice < 90) {
      run.producer.send(1 + random.nextInt(20), false);
    } else if (dice < 95) {
      run.serveRequests();
    } else if (dice < 97) {
      run.idle();
    } else {
      store(run);
    }
    kafka.staleUntil = runs.size() > 1 ? kafka.records.size() : kafka.staleUntil;
  }

  /** Something goes wrong that the source and its readers must get over by themselves. */
  void fault() {
    if (runs.isEmpty()) {
      return;
    }
    int task = random.nextInt(runs.size());
    SourceRun run = runs.get(task);
    int dice = random.nextInt(8);
    if (dice < 3) {
      run.producer.repeatBatch();
    } else if (dice < 4) {
      run.producer.send(1 + random.nextInt(6), kafka.losesRecords);
    } else if (dice < 5) {
      platform.note(name(), "lose the binlog connection");
      run.loseConnection(random.nextInt(4));
      runs.set(task, newRun(run.settings, run.producer));
    } else if (dice < 7 || runs.size() == MOST_TASKS) {
      platform.note(name(), "a task dies");
      runs.remove(task);
      if (task == runs.size()) {
        addTask();
      }
    } else {
      platform.note(name(), "a stale task goes on beside a new one");
      addTask();
    }
    kafka.staleUntil = runs.size() > 1 ? kafka.records.size() : kafka.staleUntil;
  }

  void endStaleTasks() {
    while (runs.size() > 1) {
      runs.remove(0);
    }
  }

  /** Does all that there is to do at this moment. */
  void catchUp() {
    for (SourceRun run : runs) {
      run.serveRequests();
      announce(run);
      // A new checksum pass has the definitions read again.
      for (int i = 0; i < 2; i++) {
        while (run.readChunk(0) || run.readChunk(1)) {
          // Each call takes one step.
        }
        announce(run);
      }
      run.idle();
      flush(run);
    }
  }

  /** Reads the binlog to its end, and then the definitions that are stale or wanted. */
  private static void announce(SourceRun run) {
    while (run.readTransaction()) {
      // Each call reads one.
    }
    for (int step = 0; step < 2 * SchemaRead.STEPS; step++) {
      run.readSchemas();
    }
  }

  private void flush(SourceRun run) {
    run.producer.send(Integer.MAX_VALUE, false);
    store(run);
  }

  private void store(SourceRun run) {
    stored = run.producer.acknowledged() == null ? stored : run.producer.acknowledged();
  }
}
