package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.fence.Opening;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The steps that make a target fit to be the primary. Each can run twice, and none asks the old
 * side anything. Stored objects are given by the new side's names.
 */
public record NewSide(Migration migration, AdminSession next, Progress progress) {
  private static final Duration SWITCH_LIMIT = Duration.ofMinutes(5);

  /** {@code wanted} has the next id of each table by its name on the old side. */
  public void raiseCounters(Map<TableId, BigInteger> wanted) throws SQLException {
    Map<TableId, BigInteger> held = next.counters();
    int raised = 0;
    next.execute("SET SESSION foreign_key_checks = 0");
    for (TableStatus table : migration.tables()) {
      BigInteger counter = wanted.getOrDefault(table.source(), BigInteger.ONE);
      if (counter.compareTo(held.getOrDefault(table.target(), BigInteger.ONE)) > 0) {
        next.execute(
            "ALTER TABLE %s AUTO_INCREMENT = %s, ALGORITHM = INPLACE"
                .formatted(table.target(), counter));
        raised++;
      }
    }
    progress.note("Raised " + Words.count(raised, "AUTO_INCREMENT counter") + ".");
  }

  /**
   * Without this lock, a reader could hold up CREATE TRIGGER after the point of no return. With
   * GTIDs, MySQL refuses to lock InnoDB's tables for writing together with other engines'. So those
   * are locked only for a moment, which shows that nothing holds them now.
   */
  public void lockFor(List<StoredObject> triggers) throws SQLException {
    Set<TableId> others = otherEngines();
    next.lock(triggers.stream().map(NewSide::tableOf).filter(others::contains), "WRITE");
    next.execute("UNLOCK TABLES");
    next.lock(
        triggers.stream().map(NewSide::tableOf).filter(table -> !others.contains(table)), "WRITE");
  }

  void createTriggers(List<StoredObject> triggers) throws SQLException {
    Set<TableId> others = otherEngines();
    create(triggers.stream().filter(trigger -> !others.contains(tableOf(trigger))).toList());
    next.execute("UNLOCK TABLES");
    create(triggers.stream().filter(trigger -> others.contains(tableOf(trigger))).toList());
    progress.note("Created " + Words.count(triggers.size(), "trigger") + " on the new side.");
  }

  private void create(List<StoredObject> triggers) throws SQLException {
    for (StoredObject trigger : triggers) {
      try {
        next.objects().create(trigger);
      } catch (SQLException e) {
        throw Failure.error(
            "Could not create %s: %s. To leave it out, give --exclude %s.",
            trigger, Failures.describe(e), trigger.id().name());
      }
    }
  }

  private Set<TableId> otherEngines() throws SQLException {
    return new Catalog(next.connection()).otherEngines(next.databases()).keySet();
  }

  private static TableId tableOf(StoredObject trigger) {
    return new TableId(trigger.id().database(), trigger.table());
  }

  void open(@Nullable String switchCommand) throws SQLException, IOException, InterruptedException {
    new Opening(next).open();
    if (switchCommand != null) {
      UserCommand.run("--switch-command", switchCommand, migration, SWITCH_LIMIT);
    }
  }

  /** {@code lastMillis} is the old side's time by which the events had stopped there. */
  void enableEvents(List<StoredObject> events, long lastMillis)
      throws SQLException, InterruptedException {
    int enabled = 0;
    for (StoredObject event : events) {
      if (next.objects().isPending(event)) {
        // If the new side's clock is behind, the event could repeat its last run there.
        Thread.sleep(Math.max(0, lastMillis + 1000 - next.millis()));
        next.objects().setEnabled(event, true);
        enabled++;
      }
    }
    String skipped =
        " A recurring run that fell due since %s or just before was skipped."
            .formatted(Instant.ofEpochMilli(lastMillis).truncatedTo(ChronoUnit.SECONDS));
    progress.note(
        "Enabled %s on the new side.%s"
            .formatted(Words.count(enabled, "event"), enabled == 0 ? "" : skipped));
  }
}
