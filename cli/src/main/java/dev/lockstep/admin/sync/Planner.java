package dev.lockstep.admin.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.sync.Survey.Held;
import dev.lockstep.admin.sync.Survey.Reading;
import dev.lockstep.admin.sync.SyncPlan.Change;
import dev.lockstep.admin.sync.SyncPlan.Resting;
import dev.lockstep.admin.sync.SyncPlan.Start;
import dev.lockstep.admin.sync.SyncPlan.Wanted;
import dev.lockstep.admin.sync.SyncProgress.Stage;
import dev.lockstep.common.sequence.Checkpoint;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Decides which connectors should run, and does no I/O. It keeps no record of earlier runs: the
 * connectors and the servers are the record, so a run that was killed needs no recovery.
 */
final class Planner {
  private final Facts facts;
  private final Deployment deployment;
  private final Resets resets;
  private final String sourceName;
  private final List<NamedTarget> targets;

  private final Refusals refusals = new Refusals();
  private final SetupGuards guards;
  private final RestrictionGuards restrictions;

  private final List<Wanted> sinks = new ArrayList<>();
  private final List<Resting> resting = new ArrayList<>();
  private final List<String> notes;

  /** Whether a target has rows that are to be compared with the source's, in place of a copy. */
  private boolean reconciles;

  Planner(Facts facts) {
    this.facts = facts;
    this.deployment = facts.deployment();
    this.resets = facts.resets();
    this.sourceName = facts.sourceName();
    this.targets = new Naming(facts).targets();
    this.guards = new SetupGuards(facts, targets, refusals);
    this.restrictions = new RestrictionGuards(facts, refusals);
    this.notes = new ArrayList<>(facts.notes());
  }

  /** Throws one failure with all that stands in the way. */
  SyncPlan plan() {
    // After any of these, the names mean nothing.
    guards.requireDistinctServers();
    guards.requireSameSource();
    guards.requireOwnDeployment();
    refusals.throwIfAny();
    SyncPlan plan = draft();
    refusals.throwIfAny();
    return plan;
  }

  /** The plan, whatever stands in its way. */
  SyncPlan draft() {
    Roles.Move move = facts.roles().lastMove();
    List<String> stopped = new ArrayList<>(deployment.sinks());
    Set<String> leftOut = new LinkedHashSet<>(stopped);
    if (move != null && facts.roles().unfinished()) {
      leftOut.remove(move.sinkName());
      note(
          "The move to %s has not ended. Run its lockstep cutover or lockstep promote again.",
          move.server());
    }
    for (NamedTarget target : targets) {
      leftOut.remove(target.name());
      new Rests(facts, target).find().ifPresentOrElse(this::rest, () -> planTarget(target));
    }
    guards.requireKnownNames();
    Wanted source = needsSource() ? planSource() : null;
    leftOut.forEach(this::leaveOut);
    stopped.removeAll(sinks.stream().map(Wanted::name).toList());
    if (source == null) {
      deployment.source().ifPresent(stopped::add);
    }
    return new SyncPlan(facts, source, sinks, resting, stopped, notes);
  }

  private boolean needsSource() {
    return !deployment.topic().isEmpty()
        && (!sinks.isEmpty()
            || resting.stream().anyMatch(each -> each.stage() != Stage.RELEASED)
            || (deployment.source().isPresent() && deployment.hasOtherReaders()));
  }

  private void rest(Resting target) {
    resting.add(target);
    notes.add(target.reason());
  }

  private void leaveOut(String name) {
    note(
        "%s (%s) is left out, so it is stopped, and its tables stay as they are. Name it with --to"
            + " again, and it catches up.",
        name, Configs.address(deployment.config(name)));
  }

  private void planTarget(NamedTarget target) {
    String name = target.name();
    Survey.Target found = target.facts();
    Map<String, String> config = resets.noted(name, target.config(), found != null);
    restrictions.requireOfSink(target);
    Start start = Start.STORED;
    if (found == null) {
      waitOrRefuse(name, config, target.reading());
    } else if (deployment.has(name) && !deployment.reads(name, deployment.topic())) {
      note(
          "%s still reads the stream of an earlier primary. Once it has applied that, run lockstep"
              + " follow --sink %s.",
          target, name);
    } else if (!facts.roles().unfinished()) {
      new TargetGuards(facts, target, refusals).requireFreeTables(found);
      reconciles |= Configs.adopts(config) && !target.strangeTables(facts.survey()).isEmpty();
      start = target.held().map(held -> planStart(target, held)).orElse(Start.FRESH);
    }
    if (start != Start.STORED && facts.survey().mark() == null && deployment.has(sourceName)) {
      // Only the source can show that a target may join, and the others must not wait for that.
      rest(
          Resting.stopped(
              target,
              "%s cannot join while the source is down. Start sync again once that is back.",
              target));
    } else {
      sinks.add(wanted(target.server(), config, start));
    }
  }

  /** A server that is down does not keep the others from starting, if it is known already. */
  private void waitOrRefuse(String name, Map<String, String> config, Reading<?> reading) {
    if (reading.passing() && changes(name, config).isEmpty() && !resets.acts(name)) {
      note("%s waits for %s: %s", name, reading.server(), reading.error());
    } else {
      refusals.add(Failure.error("Cannot read %s: %s", reading.server(), reading.error()));
    }
  }

  private Start planStart(NamedTarget target, Held held) {
    String name = target.name();
    Checkpoint checkpoint = held.checkpoint();
    // A sink that was repointed and has not run since has its first offset stored already.
    if (checkpoint == null
        || (checkpoint.topicId().isEmpty() && deployment.reads(name, checkpoint.topic()))) {
      return Start.STORED;
    }
    TargetGuards targetGuards = new TargetGuards(facts, target, refusals);
    boolean sameKafka = deployment.hasTopicOf(checkpoint);
    if (!sameKafka) {
      targetGuards.requireNoOtherWriter(held);
    }
    // Then no connector here has the config that the target has run with.
    if (!deployment.has(name) || !sameKafka) {
      restrictions.requireRemembered(target, checkpoint);
    }
    if (resets.acts(name)) {
      reconciles = true;
      note("%s is reset: it skips to the present, and its tables are reconciled.", target);
      return Start.RESET;
    }
    targetGuards.requireContinuity(held);
    if (checkpoint.isIn(deployment.topic(), deployment.extent())) {
      if (held.hasStopPoint() && !deployment.has(name)) {
        restrictions.requireStopPoint(target);
      }
      return Start.STORED;
    } else if (Rests.staysBehind(target, held)) {
      refusals.add("%s", Rests.keptInThePast(target));
    }
    reconciles = true;
    note(
        "%s goes on from the rows that it holds, since %s. They are compared with the source's, and"
            + " only those that differ are fetched.",
        target,
        sameKafka ? "the topic no longer has its next record" : "it has followed another topic");
    return Start.REJOIN;
  }

  private Wanted planSource() {
    Reading<Survey.Source> reading = facts.survey().source();
    Map<String, String> before = deployment.config(sourceName);
    Map<String, String> config =
        resets.noted(sourceName, facts.sourceConfig(), reading.facts() != null);
    boolean reset = resets.acts(sourceName);
    // The key stays once it is set, since to take it away would restart the source for nothing.
    if (Configs.is(before, Configs.FIRST_COPY, Configs.ON_REQUEST)
        || (reading.facts() != null && (reconciles || reset || facts.roles().moved()))) {
      config.putIfAbsent(Configs.FIRST_COPY, Configs.ON_REQUEST);
    }
    if (reset && facts.roles().moved()) {
      // The new stream would begin where the move once had it begin.
      config.remove(Configs.START_POSITION);
    }
    restrictions.requireOfSource();
    if (reading.facts() == null) {
      waitOrRefuse(sourceName, config, reading);
    }
    Set<String> dropped = new LinkedHashSet<>(Configs.list(before, Configs.DATABASES));
    dropped.removeAll(Configs.list(config, Configs.DATABASES));
    if (!dropped.isEmpty() && !Configs.list(config, Configs.DATABASES).contains("*")) {
      note(
          "--from no longer names %s. Tables that are no longer replicated stay on the targets as"
              + " they are.",
          String.join(", ", dropped));
    }
    Start start = before.isEmpty() ? Start.FRESH : Start.STORED;
    return wanted(reading.server(), config, reset ? Start.RESET : start);
  }

  private Wanted wanted(Server server, Map<String, String> config, Start start) {
    String name = config.getOrDefault("name", "");
    boolean paused = deployment.isPaused(name) && start != Start.RESET;
    if (paused) {
      note("%s was paused, and stays so until it is resumed through Connect's REST API.", name);
    }
    resets
        .spent(name)
        .ifPresent(
            reset ->
                note(
                    "--reset %s has acted in an earlier run, and does nothing now. To reset again,"
                        + " add a new number, as in --reset %s:2.",
                    reset, Resets.nameIn(reset)));
    Set<String> changed = changes(name, config);
    if (changed.isEmpty()) {
      boolean restarts =
          deployment.hasFailed(name) || start == Start.REJOIN || start == Start.RESET;
      return new Wanted(server, config, restarts ? Change.RESTART : Change.NONE, start, paused);
    }
    changed.remove(Resets.KEY);
    if (deployment.has(name) && !changed.isEmpty()) {
      note("%s changes in %s.", name, String.join(", ", changed));
    }
    return new Wanted(server, config, Change.CONFIGURE, start, paused);
  }

  /** The keys in which the config differs from the stored one. A move may store an empty value. */
  private Set<String> changes(String name, Map<String, String> config) {
    Map<String, String> before = deployment.config(name);
    Set<String> changed = new TreeSet<>(before.keySet());
    changed.addAll(config.keySet());
    changed.removeIf(key -> before.getOrDefault(key, "").equals(config.getOrDefault(key, "")));
    return changed;
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
  private void note(String format, Object... values) {
    notes.add(format.formatted(values));
  }
}
