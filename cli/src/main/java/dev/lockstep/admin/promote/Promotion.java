package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.HeldShutdown;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.cutover.Completion;
import dev.lockstep.admin.cutover.Cutover;
import dev.lockstep.admin.cutover.FinishedMove;
import dev.lockstep.admin.cutover.Journal;
import dev.lockstep.admin.cutover.JournalEntry;
import dev.lockstep.admin.cutover.MovingSinks;
import dev.lockstep.admin.cutover.NewSide;
import dev.lockstep.admin.follow.Succession;
import dev.lockstep.admin.follow.WayBack;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.state.CutoverStep;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes a sink's target the primary, without needing the old one. A failure before the sinks'
 * release undoes all, and a rerun after an interruption goes on.
 */
public final class Promotion {
  /** How long a statement waits for a lock on either server. */
  static final Duration LOCK_WAIT = Duration.ofSeconds(10);

  private final Cluster cluster;
  private final PromotionOptions options;
  private final Journal journal;
  private final Poller poller;

  private Promotion(Cluster cluster, PromotionOptions options, Journal journal, Poller poller) {
    this.cluster = cluster;
    this.options = options;
    this.journal = journal;
    this.poller = poller;
  }

  /**
   * Promotes the target of the cluster's one chosen sink. It also finishes an interrupted
   * promotion, or a cut-over whose old side was lost midway.
   */
  public static PromotionOutcome run(
      Cluster cluster, PromotionOptions options, Poller poller, Cutover.Confirmation confirmation)
      throws SQLException, InterruptedException {
    if (cluster.sinks().size() > 1) {
      throw Failure.invalid("Choose the target by one of the sinks %s.", cluster.sinks());
    } else if (cluster.api().isEmpty()) {
      throw Failure.invalid(
          "A promotion stops and starts connectors. Name their worker with --connect.");
    }
    Optional<String> finished =
        options.dryRun() ? Optional.empty() : FinishedMove.ofChosenSink(cluster, poller);
    if (finished.isPresent()) {
      return new PromotionOutcome.FinishedEarlier(finished.get());
    }
    List<SinkSnapshot> sinks = MovingSinks.find(cluster);
    Migration found = Migration.withoutOldSide(cluster, sinks, options.excluded());
    try (Journal journal = Journal.open(found)) {
      Promotion promotion = new Promotion(cluster, options, journal, poller);
      Journal.State earlier = journal.read().orElse(null);
      try (OldPrimary old =
          OldPrimary.find(found, sinks.get(0).checkpoint().sequencer().serverUuid())) {
        if (earlier != null && !earlier.entry().promotion() && old.session().isPresent()) {
          throw Failure.error(
              "A cut-over to %s was interrupted, and its old side answers. Run lockstep cutover"
                  + " --sink '%s' again.",
              found.targetAdmin().address(), found.sink().name());
        }
        return earlier == null || earlier.step() == CutoverStep.FENCING
            ? promotion.begin(found, old, earlier, confirmation)
            : promotion.resume(earlier.entry().restoring(found), old, earlier);
      }
    }
  }

  private PromotionOutcome begin(
      Migration found,
      OldPrimary old,
      Journal.@Nullable State earlier,
      Cutover.Confirmation confirmation)
      throws SQLException, InterruptedException {
    Connectors connectors = new Connectors(cluster.api().orElseThrow(), poller);
    if (earlier != null && earlier.entry().promotion()) {
      connectors.inherit(found.sources());
      // A sink whose backlog is to be abandoned may have been stopped by the operator.
      connectors.inherit(options.abandonBacklog() ? List.of() : found.sinks());
    }
    try (Drain drain = new Drain(found, connectors, poller)) {
      PromotionChecks checks = new PromotionChecks(cluster, options, old, drain, poller);
      Migration migration = checks.catchUp(found);
      try (AdminSession next = open(migration)) {
        Succession succession =
            Succession.plan(cluster, migration, old.session().orElse(null), next, WayBack.LATER);
        Plan plan = checks.plan(migration, next, succession);
        if (options.dryRun() || !plan.problems().isEmpty() || !confirmation.confirm(plan)) {
          return new PromotionOutcome.NotBegun(plan);
        }
        checks.refreshObjects(migration, next);
        NewSide newSide = new NewSide(migration, next, poller.progress());
        DormantObjects dormant = DormantObjects.read(next, migration);
        dormant.createEvents();
        JournalEntry released =
            new StopAndRelease(newSide, old, drain, connectors, journal, options)
                .run(
                    entry(migration, options.switchCommand() != null, succession),
                    dormant.triggers(),
                    earlier);
        return complete(newSide, old, dormant, new Journal.State(CutoverStep.RELEASED, released));
      }
    }
  }

  private PromotionOutcome resume(Migration migration, OldPrimary old, Journal.State earlier)
      throws SQLException, InterruptedException {
    JournalEntry entry = earlier.entry();
    boolean paused = earlier.step() == CutoverStep.RELEASED;
    if (options.dryRun()) {
      throw Failure.error(
          "The sinks of %s are released already. Without --dry-run, this command finishes the"
              + " rest.",
          migration.targetAdmin().address());
    } else if (paused && entry.switches() && options.switchCommand() == null) {
      throw Failure.invalid(
          "The interrupted command had --switch-command. Run this one with it, too.");
    }

    JournalEntry resumed =
        entry(migration, options.switchCommand() != null, entry.succession().later())
            .drained(entry.position(), entry.drainedAt(), entry.drainedMillis());
    journal.write(earlier.step(), resumed);
    try (AdminSession next = open(migration)) {
      return complete(
          new NewSide(migration, next, poller.progress()),
          old,
          DormantObjects.read(next, migration),
          new Journal.State(earlier.step(), resumed));
    }
  }

  private PromotionOutcome complete(
      NewSide newSide, OldPrimary old, DormantObjects dormant, Journal.State state)
      throws SQLException, InterruptedException {
    Migration migration = newSide.migration();

    Completion completion = new Completion(cluster, newSide, old, journal, state.entry(), poller);
    if (state.step() == CutoverStep.RELEASED) {
      try (HeldShutdown unused = new HeldShutdown()) {
        completion.switchOver(dormant.triggers(), options.switchCommand());
      }
    }
    // The handover deletes the sinks and repoints the other targets, so both are read before it.
    List<SinkSnapshot> sinks = migration.sinks().stream().map(StateReader::readOnce).toList();
    List<SinkPosition> further = new OtherTargets(cluster, migration).furtherThan(sinks);
    completion.finish(dormant.eventsToEnable(poller.progress()));
    return new PromotionOutcome.Promoted(
        migration.targetAdmin().address(),
        migration.sourceAdmin().address(),
        old.session().isPresent(),
        sinks.stream().map(SinkPosition::of).toList(),
        further,
        state.entry().succession().waysBack());
  }

  private static JournalEntry entry(Migration migration, boolean switches, Succession succession) {
    return JournalEntry.beginning(
        JournalEntry.Command.PROMOTE, migration, List.of(), false, switches, succession);
  }

  private static AdminSession open(Migration migration) throws SQLException {
    AdminSession next =
        migration.openTarget().holding(migration.sink().identity().privateName("new"));
    next.execute("SET SESSION lock_wait_timeout = " + LOCK_WAIT.toSeconds());
    return next;
  }
}
