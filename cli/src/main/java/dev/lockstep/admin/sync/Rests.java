package dev.lockstep.admin.sync;

import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.follow.Standby;
import dev.lockstep.admin.sync.Survey.Held;
import dev.lockstep.admin.sync.SyncPlan.Resting;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.table.TableId;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Finds why a named target must not be written, although the other targets are. */
record Rests(Facts facts, NamedTarget target) {
  Optional<Resting> find() {
    String name = target.name();
    Deployment deployment = facts.deployment();
    Held held = target.held().orElse(null);
    boolean fed = held != null && !held.stored().released();
    if (Standby.awaitsRejoin(deployment.config(name))) {
      return Optional.of(awaitingFollow());
    } else if (facts.roles().moved()
        && !deployment.has(name)
        && (!fed || facts.roles().unfinished())) {
      Optional<Resting> afterMove = afterMove();
      if (afterMove.isPresent()) {
        return afterMove;
      }
    }
    if (held != null && !fed) {
      return Optional.of(
          Resting.released(
              target, "%s was released, as by a cut-over, so it is written no more.", target));
    } else if (held != null && hasLostItsShape(held)) {
      return Optional.of(
          Resting.stopped(
              target,
              "%s takes only some columns or rows, which must be given by the names on the primary."
                  + " Name %s in --from, and give them so.",
              target,
              facts.roles().primary()));
    } else if (facts.resets().acts(name)) {
      return Optional.empty();
    } else if (held == null && wasForgotten()) {
      return Optional.of(
          Resting.released(
              target,
              "%s was released and its state deleted, so it is written no more. To take its tables"
                  + " over again, add --adopt --reset %s.",
              target,
              name));
    } else if (held != null && isHalfRepointed(held)) {
      return Optional.of(
          Resting.stopped(
              target,
              "%s was being repointed. Run lockstep follow --sink %s again.",
              target,
              name));
    } else if (held != null && isCutOff(held)) {
      return Optional.of(Resting.stopped(target, "%s", keptInThePast(target)));
    }
    return Optional.empty();
  }

  /** For a server that no sink feeds. */
  private Optional<Resting> afterMove() {
    Roles roles = facts.roles();
    if (roles.unfinished()) {
      return Optional.of(
          Resting.released(
              target, "%s is not written before the move has ended.", target.server()));
    } else if (roles.turned()) {
      return Optional.of(
          Resting.released(
              target,
              "%s does not follow the primary. To have it follow, name %s in --from and it in --to,"
                  + " and add --adopt if it has rows.",
              target.server(),
              roles.primary()));
    } else if (target.facts() == null && target.reading().passing()) {
      return Optional.of(
          Resting.released(
              target,
              "%s is down, and has no sink yet. Start sync again once it is back.",
              target.server()));
    } else if (!roles.wasPrimary(target.facts())
        || Collections.disjoint(target.tables(facts.survey()), filled())) {
      return Optional.empty();
    } else if (!Configs.adopts(target.config())) {
      return Optional.of(
          Resting.released(
              target,
              "%s was the primary, and is not written. To have it follow the new one, add --adopt.",
              target.server()));
    }
    // Applications, triggers and events may still write there, and only follow has an admin's
    // account.
    Map<String, String> config = new TreeMap<>(target.config());
    config.put(Settings.REJOIN_PENDING, "true");
    config.put(Configs.EXISTING_TABLES, Configs.REJOIN);
    return Optional.of(awaitingFollow().creating(config));
  }

  private Set<TableId> filled() {
    Survey.Target found = target.facts();
    return found == null ? Set.of() : found.filled();
  }

  private Resting awaitingFollow() {
    return Resting.stopped(
        target,
        "%s was the primary, and is not written yet. Once it is up, run lockstep follow --sink %s.",
        target,
        target.name());
  }

  /**
   * Whether {@code release --forget} has left the rows to their owner, which an {@code --adopt}
   * from the first run must not undo. That command leaves the state database, and the connector.
   */
  private boolean wasForgotten() {
    Survey.Target found = target.facts();
    String database = target.identity().stateDatabase();
    return found != null
        && Configs.adopts(target.config())
        && !target.strangeTables(facts.survey()).isEmpty()
        && found.stateDatabases().stream().anyMatch(database::equalsIgnoreCase)
        && (facts.deployment().has(target.name()) || found.owners().isEmpty());
  }

  /** A filter that has the old primary's names would match nothing, and so withhold nothing. */
  private boolean hasLostItsShape(Held held) {
    Checkpoint checkpoint = held.checkpoint();
    return facts.roles().turned()
        && !facts.deployment().has(target.name())
        && checkpoint != null
        && Restrictions.changesShape(checkpoint, target.config());
  }

  /** A sink is repointed first in its config, and then in its state. */
  private boolean isHalfRepointed(Held held) {
    Map<String, String> stored = facts.deployment().config(target.name());
    return Configs.is(stored, Configs.EXISTING_TABLES, Configs.REJOIN)
        && !held.stored().topic().equals(Role.SINK.topicOf(stored));
  }

  /** Whether the topic has been trimmed past a sink that must not skip to the present. */
  private boolean isCutOff(Held held) {
    Deployment deployment = facts.deployment();
    Checkpoint checkpoint = held.checkpoint();
    return checkpoint != null
        && deployment.hasTopicOf(checkpoint)
        && !checkpoint.isIn(deployment.topic(), deployment.extent())
        && staysBehind(target, held);
  }

  static boolean staysBehind(NamedTarget target, Held held) {
    return held.hasStopPoint() || Restrictions.staysBehind(target.config());
  }

  static String keptInThePast(NamedTarget target) {
    return "%s is kept in the past by a stop point or a delay, and the topic does not lead on from there. To keep what it holds, leave it out. To bring it to the source's present state, add --reset %s."
        .formatted(target, target.name());
  }
}
