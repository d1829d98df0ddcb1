package dev.lockstep.testbed.joined;

import dev.lockstep.testbed.joined.Platform.Connector;
import dev.lockstep.testbed.joined.Platform.Source;
import dev.lockstep.testbed.joined.Target.Claim;
import dev.lockstep.testbed.joined.Target.Rows;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Draws three sinks, usually a publisher, and a mix of {@link Action}s, and plays them in rounds.
 * The steps of a round do not wait for each other's effects, and an application writes all the
 * while. After each round all comes to rest, and the {@link Oracle} checks it.
 */
final class Scenario {
  private static final int STEPS_PER_ROUND = 8;

  private final Platform platform;
  private final History history;
  private final Source source;
  private final Marks marks = new Marks();
  private final Shop shop;
  private final Migrations migrations;
  private final Oracle oracle;
  private final List<Action> mix;
  private final List<Target> targets = new ArrayList<>();
  private @Nullable Topics topics;

  /** A row that these targets had when the round began, and that a gap may take from the source. */
  private record Losable(Claim row, List<Target> holders) {}

  private @Nullable Losable losable;

  Scenario(Platform platform, History history) {
    this.platform = platform;
    this.history = history;
    source = platform.source();
    shop = new Shop(platform.database(), history, marks);
    migrations = new Migrations(shop, history);
    oracle = new Oracle(platform, shop);
    // Lost records could put any number of migrations in one gap; see fillGap.
    mix = Action.mix(history, !platform.losesRecords());
    history.note("the mix", new TreeSet<>(mix).toString());
  }

  void run(int steps) {
    begin();
    for (int done = 0; done < steps; done += STEPS_PER_ROUND) {
      if (done > 0) {
        meddle();
      }
      platform.whileWriting(shop::countHit, this::playRound);
      if (done + STEPS_PER_ROUND >= steps) {
        shop.tables.stream().filter(table -> !table.innoDb).forEach(migrations::changeEngine);
      }
      settle();
    }
  }

  private void begin() {

    if (history.hasOddSeed()) {
      String wildcard = platform.database().name() + "*";
      history.note(source.name(), "database.include.list=" + wildcard);
      source.set("database.include.list", wildcard);
    }
    maybeSetOnSource("first.copy", "on_request");
    maybeSetOnSource("table.exclude.list", ".*\\._.*_(new|old)");
    // Slow reads make the first steps meet copies and adoptions that are under way.
    maybeSetOnSource("copy.rows.per.second", "100");
    maybeSetOnSource("checksum.rows.per.second", "150");
    for (String suffix : List.of("_copy", "_second", "_third")) {
      targets.add(new Target(platform.addSink(suffix), shop, history));
    }
    others().forEach(target -> target.set("apply.delay.ms", history.oneIn(3) ? 1000 : null));
    startStream();
    targets.forEach(this::beginTarget);
    // A publisher stops at every lost record, until an operator has reset it.
    if (!history.oneIn(3) && !platform.losesRecords()) {
      topics = new Topics(platform, shop, history);
    }
    for (Target target : targets) {
      platform.await(target.sink.name() + " has taken its tables", target::hasTakenItsTables);
    }
  }

  private void maybeSetOnSource(String key, String value) {
    if (history.oneIn(2)) {
      history.note(source.name(), key + "=" + value);
      source.set(key, value);
    }
  }

  private void beginTarget(Target target) {
    boolean joinsLater = !target.equals(witness()) && target.rows != Rows.NAMED && history.oneIn(3);
    if (!joinsLater) {
      if (history.oneIn(2)) {
        target.prepareAdoption();
      }
      crashSoon(target);
      target.start();
    }
  }

  /** Until its offset is stored, a restart would begin yet another stream. */
  private void startStream() {
    source.start();
    platform.await("the source has an offset", source::hasOffset);
  }

  /** The sink that is never delayed or left stopped, and so shows what the topic holds. */
  private Target witness() {
    return targets.get(0);
  }

  private List<Target> others() {
    return targets.subList(1, targets.size());
  }

  private void playRound() {
    for (int step = 0; step < STEPS_PER_ROUND; step++) {
      shop.write();
      history.oneOf(mix).run(this);
      platform.letRun();
    }
  }

  void migrate(Consumer<Migrations> migration) {
    synchronized (shop) {
      migration.accept(migrations);
    }
  }

  void restartTask() {
    List<Connector> running = new ArrayList<>(List.of(source));
    targets.stream().filter(target -> target.running).forEach(target -> running.add(target.sink));
    if (topics != null) {
      running.add(topics.publisher);
    }
    Connector connector = history.oneOf(running);
    history.note(connector.name(), "restart the task");
    connector.restartTask();
  }

  void crashBetweenCommits() {
    crashSoon(history.oneOf(targets));
  }

  private void crashSoon(Target target) {
    int commits = history.below(8);
    target.note("crash after " + commits + " more commits");
    target.sink.crashAfter(commits);
  }

  void stopOrStartSink() {
    Target target = history.oneOf(others());
    if (target.running) {
      target.stop();
    } else {
      target.start();
    }
  }

  void recopy() {
    Table table = history.oneOf(shop.tables);
    history.note("operator", "recopy " + table.name);
    table.namesakes.forEach(namesake -> namesake.clearings++);
    source.recopy(table.name, null);
  }

  void publishAgain() {
    if (topics != null) {
      history.note("operator", "publish all rows again");
      source.recopy(null, topics.publisher.name());
    }
  }

  /**
   * A gap holds at most one migration. With two, a secret could be copied to a new table and
   * renamed there, which leaves nothing to know it by.
   */
  private void fillGap() {
    shop.write();
    List<Action> choices = mix.stream().filter(Action::migrates).toList();
    if (!choices.isEmpty() && !history.oneIn(3)) {
      history.oneOf(choices).run(this);
    }
  }

  void resetSource() {
    witness().sink.awaitCaughtUp();
    history.note(source.name(), "stop, for a reset");
    source.stop();
    if (losable != null && losable.row().holds()) {
      Claim row = losable.row();
      shop.sql("DELETE FROM %s WHERE note = '%s'".formatted(row.table().name, row.value()));
      losable.holders().forEach(t -> t.claims.add(new Claim(row.value(), row.table(), true)));
      losable = null;
    }
    fillGap();
    targets.forEach(target -> target.hadGap = true);
    if (topics != null) {
      topics.publisher.expectFailure();
    }
    history.note(source.name(), "reset the offsets, and resume");
    source.resetOffsets();
    startStream();
    if (topics != null) {
      topics.joinNewStream();
    }
  }

  void skipToEnd() {
    Target target = history.oneOf(others());
    if (!target.running) {
      target.start();
    }
    target.sink.awaitCaughtUp();
    target.stop();
    fillGap();
    witness().sink.awaitCaughtUp();
    target.note("move the offset to the topic's end");
    target.sink.skipToEnd();
    target.hadGap = true;
    target.start();
    target.sink.awaitCaughtUp();
  }

  void changeColumnLists() {
    reshape(
        target -> {
          if (target.columns == Columns.ALL) {
            target.columnsSince = marks.nextEra();
          }
          target.columns = history.oneOf(List.of(Columns.values()));
          target.configureColumns();
        });
  }

  void changeRowFilter() {
    reshape(
        target -> {
          if (target.rows == Rows.ALL) {
            target.rowsSince = marks.nextEra();
          }
          boolean widens =
              target.rows == Rows.WILDCARD || (target.rows == Rows.NAMED && history.oneIn(2));
          target.rows = widens ? Rows.ALL : Rows.WILDCARD;
          target.configureRows();
        });
  }

  void changeTableList() {
    reshape(Target::leaveOutOrTakeBack);
  }

  private void reshape(Consumer<Target> change) {
    Target target = history.oneOf(targets);
    if (target.started) {
      oracle.checkBinlog(target);
      target.reshaped = true;
      change.accept(target);
    }
    target.start();
  }

  private void settle() {
    targets.stream().filter(target -> !target.running).forEach(Target::start);
    Table table = history.oneOf(shop.tables);
    Claim row = new Claim(shop.insertLasting(table), table, false);
    platform.letRun();
    for (Target target : targets) {
      target.note("check");
      oracle.check(target);
      if (shop.tables.stream().anyMatch(target::lacksFilter)) {
        target.configureRows();
        target.start();
        oracle.check(target);
      }
    }
    if (topics != null) {
      oracle.check(topics);
    }
    losable = new Losable(row, targets.stream().filter(t -> t.replicates(table)).toList());
  }

  /** The owners act between rounds, when the tables have the names that the model has. */
  private void meddle() {
    for (Target target : targets) {
      List<Table> tables = shop.tables.stream().filter(target::replicates).toList();
      if (history.oneIn(2)) {
        target.addOwnColumn(history.oneOf(tables));
      }
      if (target.repairs && history.oneIn(2)) {
        target.damage(history.oneOf(tables));
      }
    }
  }
}
