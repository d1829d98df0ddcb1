package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.accounts.AccountDiff;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.cutover.Coverage;
import dev.lockstep.admin.cutover.Privileges;
import dev.lockstep.admin.fence.Opening;
import dev.lockstep.admin.follow.Handover;
import dev.lockstep.admin.follow.Succession;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.ForeignKeys;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectReport;
import dev.lockstep.admin.objects.ObjectSync;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.SourceMark;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Finds out what a promotion would do and what stands in its way, before it stops anything. */
final class PromotionChecks {
  private final Cluster cluster;
  private final PromotionOptions options;
  private final OldPrimary old;
  private final Drain drain;
  private final Poller poller;

  /** The checks that must pass before the sinks are waited for. */
  private final List<Check> early = new ArrayList<>();

  PromotionChecks(
      Cluster cluster, PromotionOptions options, OldPrimary old, Drain drain, Poller poller) {
    this.cluster = cluster;
    this.options = options;
    this.old = old;
    this.drain = drain;
    this.poller = poller;
  }

  /**
   * Waits for the sinks to work off their backlog, which may change the tables and decides how
   * complete the target is. Returns the migration as it is then. A dry run does not wait.
   */
  Migration catchUp(Migration found) throws SQLException, InterruptedException {
    early.add(old.check(drain));
    if (options.abandonBacklog()) {
      return found;
    }
    Optional<SourceMark> mark = old.mark();
    early.add(drain.check(mark));
    if (options.dryRun() || !new Plan(List.of(), early).problems().isEmpty()) {
      return found;
    }
    drain.await(mark);
    List<SinkSnapshot> sinks = drain.snapshots();
    return CompletenessCheck.hasSameTables(found, sinks)
        ? found
        : Migration.withoutOldSide(cluster, sinks, found.excluded());
  }

  Plan plan(Migration migration, AdminSession next, Succession succession)
      throws SQLException, InterruptedException {
    OtherTargets others = new OtherTargets(cluster, migration);
    List<SinkSnapshot> sinks = drain.snapshots();
    DormantObjects dormant = DormantObjects.read(next, migration);
    List<Check> checks = new ArrayList<>(early);
    checks.add(new CompletenessCheck(options).check(sinks));
    checks.add(new Coverage(migration, sinks).names());
    checks.add(opening(migration, next));
    checks.add(asWarnings(ForeignKeys.check(migration, next), ""));
    List<String> steps = steps(migration, sinks, dormant, succession);
    if (old.session().isEmpty()) {
      checks.add(dormant.currency(sinks));
      checks.add(dormant.trial());
    } else {
      ObjectReport report =
          new ObjectSync(cluster, migration.excluded(), false)
              .run(migration, old.session().get(), next);
      checks.add(comparison(report));
      steps.add(0, accountsStep(report, next));
    }
    checks.addAll(handover(migration, next, succession));
    checks.add(completeness(sinks, others));
    return new Plan(steps, checks);
  }

  private static Check comparison(ObjectReport report) {
    Check check = new Check("The old primary's objects, accounts and settings suit the target");
    report.problems().forEach(problem -> check.warn("%s", problem));
    report.warnings().forEach(warning -> check.warn("%s", warning));
    return check;
  }

  private static String accountsStep(ObjectReport report, AdminSession next) {
    List<String> missing =
        report.accountChanges().stream()
            .filter(line -> line.state() == AccountDiff.State.MISSING)
            .map(AccountDiff.Line::account)
            .toList();
    return "Create the old primary's accounts that %s lacks: %s."
        .formatted(next.address(), missing.isEmpty() ? "none" : String.join(", ", missing));
  }

  /** Replaces the kept copy if the old primary answers, and tries the new one. */
  void refreshObjects(Migration migration, AdminSession next)
      throws SQLException, InterruptedException {
    AdminSession source = old.session().orElse(null);
    if (source == null) {
      return;
    }
    ObjectReport report =
        new ObjectSync(cluster, migration.excluded(), true).run(migration, source, next);
    Check trial = DormantObjects.read(next, migration).trial();
    Stream.of(report.problems(), trial.warnings())
        .flatMap(List::stream)
        .forEach(finding -> poller.progress().note("Warning: " + finding));
    if (!trial.problems().isEmpty()) {
      throw Failure.error("%s The target was not promoted.", Failure.messages(trial.problems()));
    }
  }

  private static Check opening(Migration migration, AdminSession next) throws SQLException {
    AdminGrants grants = Privileges.ofNewSide(migration, next);
    Check check = new Opening(next).check(grants);
    grants.problem().ifPresent(check::refuse);
    return check;
  }

  /**
   * Another sink could undo the application's writes. All else concerns only the steps after the
   * opening, and must not keep the application waiting.
   */
  private List<Check> handover(Migration migration, AdminSession next, Succession succession)
      throws SQLException, InterruptedException {
    Handover handover = new Handover(cluster, succession);
    String note = " The target is opened all the same, and a rerun finishes the rest.";
    return Stream.concat(
            Stream.of(handover.otherSinks(migration, next)),
            handover.check(migration, next).stream().map(check -> asWarnings(check, note)))
        .toList();
  }

  /** For what a cut-over refuses, but is no reason to leave an application without a primary. */
  private static Check asWarnings(Check strict, String note) {
    Check check = new Check(strict.condition());
    strict.problems().forEach(problem -> check.warn("%s%s", problem.getMessage(), note));
    strict.warnings().forEach(warning -> check.warn("%s", warning));
    return check;
  }

  private Check completeness(List<SinkSnapshot> sinks, OtherTargets others) {
    Check check = new Check("No target has more than this one will");
    List<SinkSnapshot> stoppingShort = new ArrayList<>();
    for (SinkSnapshot sink : sinks) {
      if (sink.sink().hasStopPoint()) {
        check.warn("The %s applies nothing beyond its stop.before.* setting.", sink.sink());
      } else if (options.abandonBacklog()) {
        check.warn(
            "The %s leaves %s of its topic unapplied.",
            sink.sink(), Words.count(drain.unread(sink), "record"));
      } else if (old.session().isPresent() || drain.hasBacklog(sink)) {
        continue;
      }
      stoppingShort.add(sink);
    }
    if (!stoppingShort.isEmpty()) {
      SinkPosition.unevenness(stoppingShort.stream().map(SinkPosition::of).toList())
          .ifPresent(warning -> check.warn("%s", warning));
      for (SinkPosition other : others.furtherThan(stoppingShort)) {
        check.warn("Another target is further. %s Consider promoting that one.", other.sentence());
      }
      for (Connector unread : others.unread()) {
        check.warn("The target of %s cannot be read, and may be further.", unread);
      }
    }
    return check;
  }

  private List<String> steps(
      Migration migration,
      List<SinkSnapshot> sinks,
      DormantObjects dormant,
      Succession succession) {
    String next = migration.targetAdmin().address();
    List<String> steps = new ArrayList<>(List.of(old.step()));
    steps.add(drainStep(sinks));
    steps.add(old.countersStep());
    steps.add("Release the sinks. This is the point of no return.");
    steps.add("Create the kept triggers on %s: %s.".formatted(next, listed(dormant.triggers())));
    steps.add(
        options.switchCommand() == null
            ? "Open %s for writes. Sending the application there is left to you.".formatted(next)
            : "Open %s for writes, and run --switch-command.".formatted(next));
    steps.add("Enable the kept events: %s.".formatted(listed(dormant.enabledEvents())));
    steps.addAll(succession.steps());
    return steps;
  }

  private String drainStep(List<SinkSnapshot> sinks) {
    StringJoiner step = new StringJoiner(" ");
    step.add(
        options.abandonBacklog()
            ? "Stop the sources and the sinks where they are."
            : "Stop the sources, and apply every whole transaction in their topics.");
    for (SinkSnapshot sink : sinks) {
      step.add(SinkPosition.of(sink).sentence());
      step.add("It has " + Words.count(drain.unread(sink), "record") + " unread.");
    }
    return step.toString();
  }

  private String listed(List<StoredObject> kept) {
    if (old.session().isPresent()) {
      return "all of the old primary's";
    }
    List<String> names = kept.stream().map(object -> object.id().dotted()).toList();
    return names.isEmpty() ? "none" : String.join(", ", names);
  }
}
