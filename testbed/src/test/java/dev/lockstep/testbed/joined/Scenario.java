package dev.lockstep.testbed.joined;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.joined.Target.Claim;
import dev.lockstep.testbed.joined.Target.Rows;
import dev.lockstep.testbed.kafka.ConnectClient;
import dev.lockstep.testbed.state.BinlogMark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Draws the connectors and what happens to them. The steps of a round do not wait for each other's
 * effects. After each round all comes to rest, and is checked.
 */
final class Scenario {
  private static final int STEPS_PER_ROUND = 8;

  private final Pipeline pipeline;
  private final History history;
  private final ConnectClient client;
  private final Marks marks = new Marks();
  private final Shop shop;
  private final Migrations migrations;
  private final Oracle oracle;
  private final List<Target> targets = new ArrayList<>();
  private @Nullable Topics topics;

  /** A row that these targets had when the round began, and that a gap may take from the source. */
  private record Losable(Claim row, List<Target> holders) {}

  private @Nullable Losable losable;

  Scenario(Pipeline pipeline, History history) {
    this.pipeline = pipeline;
    this.history = history;
    client = pipeline.worker().client();
    shop = new Shop(pipeline, history, marks);
    migrations = new Migrations(shop, history);
    oracle = new Oracle(pipeline, shop);
  }

  void run(int steps) {
    begin();
    for (int step = 1; step <= steps; step++) {
      step();
      if (step % STEPS_PER_ROUND == 0 && step < steps) {
        settle();
        meddle();
      }
    }
    shop.tables.stream().filter(table -> !table.innoDb).forEach(migrations::changeEngine);
    settle();
    if (topics != null) {
      topics.check();
    }
  }

  private void begin() {
    pipeline.sourceConfig("checksum.interval.ms", 1000);
    maybeSetOnSource("first.copy", "on_request");
    maybeSetOnSource("table.exclude.list", ".*\\._.*_(new|old)");
    // Slow reads make the first steps meet copies and adoptions that are under way.
    maybeSetOnSource("copy.rows.per.second", "100");
    maybeSetOnSource("checksum.rows.per.second", "150");
    targets.add(new Target(pipeline, pipeline.sink(), shop, history));
    for (String suffix : List.of("_second", "_third")) {
      Target target =
          new Target(pipeline, pipeline.addSink(pipeline.sink().target(), suffix), shop, history);
      target.sink.set("apply.delay.ms", history.oneIn(3) ? 1000 : null);
      targets.add(target);
    }
    pipeline.withoutTls();
    startStream();
    for (Target target : targets) {
      boolean joinsLater =
          !target.equals(witness()) && target.rows != Rows.NAMED && history.oneIn(3);
      if (!joinsLater) {
        if (history.oneIn(2)) {
          target.prepareAdoption();
        }
        target.start();
      }
    }
    if (!history.oneIn(3)) {
      topics = new Topics(pipeline, shop, history);
    }
    for (Target target : targets) {
      pipeline.await(
          target.sink.database() + " has its tables",
          () -> !target.started || !target.sink.tableStatus().isEmpty());
    }
  }

  private void maybeSetOnSource(String key, String value) {
    if (history.oneIn(2)) {
      history.note("source connector", key + "=" + value);
      pipeline.sourceConfig(key, value);
    }
  }

  /** Until its offset is stored, a restart would begin yet another stream. */
  private void startStream() {
    pipeline.startSource();
    pipeline.await(
        "the source has an offset",
        () -> !client.offsets(pipeline.sourceConnector().name()).isEmpty());
  }

  /** The sink that is never delayed or left stopped, and so shows what the topic holds. */
  private Target witness() {
    return targets.get(0);
  }

  private void step() {
    shop.write();
    Target any = history.oneOf(targets);
    Target other = history.oneOf(targets.subList(1, targets.size()));
    switch (history.below(16)) {
      case 0, 1 -> restartTask();
      case 2, 3 -> {
        if (other.running) {
          other.stop();
        } else {
          other.start();
        }
      }
      case 4 -> resetSource();
      case 5 -> moveOffset(other);
      case 6, 7 -> reshape(any);
      default -> migrations.runOne();
    }
  }

  private void restartTask() {
    List<Connector> running = new ArrayList<>(List.of(pipeline.sourceConnector()));
    targets.stream().filter(t -> t.running).forEach(t -> running.add(t.sink.connector()));
    if (topics != null) {
      running.add(topics.connector());
    }
    String name = history.oneOf(running).name();
    history.note(name, "restart the task");
    client.restartTask(name);
  }

  /**
   * A gap holds at most one migration. With two, a secret could be copied to a new table and
   * renamed there, which leaves nothing to know it by.
   */
  private void fillGap() {
    shop.write();
    if (!history.oneIn(3)) {
      migrations.runOne();
    }
  }

  private void resetSource() {
    witness().sink.awaitCaughtUp();
    history.note("source connector", "stop, for a reset");
    pipeline.sourceConnector().stop();
    if (losable != null && losable.row().holds()) {
      Claim row = losable.row();
      shop.sql("DELETE FROM %s WHERE note = '%s'".formatted(row.table().name, row.value()));
      losable.holders().forEach(t -> t.claims.add(new Claim(row.value(), row.table(), true)));
      losable = null;
    }
    fillGap();
    targets.forEach(target -> target.hadGap = true);
    if (topics != null) {
      topics.connector().expectFailure();
    }
    history.note("source connector", "reset the offsets, and resume");
    client.resetOffsets(pipeline.sourceConnector().name());
    startStream();
    if (topics != null) {
      topics.joinNewStream();
    }
  }

  private void moveOffset(Target target) {
    if (!target.running) {
      target.start();
    }
    target.sink.awaitCaughtUp();
    target.stop();
    fillGap();
    witness().sink.awaitCaughtUp();
    TopicPartition partition = new TopicPartition(pipeline.topic(), 0);
    long end =
        pipeline
            .kafka()
            .admin()
            .listOffsets(Map.of(partition, OffsetSpec.latest()))
            .partitionResult(partition)
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .offset();
    target.note("move the offset to " + end);
    client.alterOffset(
        target.sink.connector().name(),
        Map.of("kafka_topic", pipeline.topic(), "kafka_partition", 0),
        Map.of("kafka_offset", end));
    target.hadGap = true;
    target.start();
    target.sink.awaitCaughtUp();
  }

  private void reshape(Target target) {
    if (target.started) {
      oracle.checkBinlog(target);
      target.reshaped = true;
      if (history.oneIn(2)) {
        target.columnsSince = target.columns == Columns.ALL ? marks.nextEra() : target.columnsSince;
        target.columns = history.oneOf(List.of(Columns.values()));
        target.configureColumns();
      } else {
        target.rowsSince = target.rows == Rows.ALL ? marks.nextEra() : target.rowsSince;
        target.rows =
            target.rows == Rows.WILDCARD || (target.rows == Rows.NAMED && history.oneIn(2))
                ? Rows.ALL
                : Rows.WILDCARD;
        target.configureRows();
      }
    }
    target.start();
  }

  private void settle() {
    targets.stream().filter(target -> !target.running).forEach(Target::start);
    Table table = history.oneOf(shop.tables);
    Claim row = new Claim(shop.insertLasting(table), table, false);
    BinlogMark end = BinlogMark.of(pipeline.source());
    for (Target target : targets) {
      target.note("check");
      target.sink.awaitReached(end);
      oracle.check(target);
      if (shop.tables.stream().anyMatch(target::lacksFilter)) {
        target.configureRows();
        target.start();
        oracle.check(target);
      }
    }
    losable = new Losable(row, targets.stream().filter(t -> !t.setsAside(table)).toList());
  }

  /** The owners act between rounds, when the tables have the names that the model has. */
  private void meddle() {
    for (Target target : targets) {
      List<Table> tables = shop.tables.stream().filter(table -> !target.setsAside(table)).toList();
      if (history.oneIn(2)) {
        target.addOwnColumn(history.oneOf(tables));
      }
      if (target.repairs && history.oneIn(2)) {
        target.damage(history.oneOf(tables));
      }
    }
  }
}
