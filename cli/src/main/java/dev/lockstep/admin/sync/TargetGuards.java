package dev.lockstep.admin.sync;

import dev.lockstep.admin.Words;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.sync.Survey.Held;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Refuses to write a target whose rows are somebody else's, or may be their only copy. */
record TargetGuards(Facts facts, NamedTarget target, Refusals refusals) {
  void requireFreeTables(Survey.Target found) {
    Set<TableId> wanted = target.tables(facts.survey());
    Map<SinkIdentity, Set<TableId>> owned = new LinkedHashMap<>();
    found.owners().stream()
        .filter(owner -> wanted.contains(owner.table()) && !owner.sink().is(target.identity()))
        .forEach(
            owner ->
                owned.computeIfAbsent(owner.sink(), sink -> new TreeSet<>()).add(owner.table()));
    owned.forEach(
        (sink, tables) ->
            refusals.add(
                "On the target %s, the sink %s of another stream owns %s. Check --from and --to. If"
                    + " that sink is gone for good, take its tables over. %s",
                target.server(),
                sink.connector(),
                some(tables),
                Refusals.forgetting(sink, "the target")));
    Set<TableId> strange = target.strangeTables(facts.survey());
    if (!strange.isEmpty()
        && !Configs.adopts(target.config())
        && !Configs.is(target.config(), Settings.FORCE, "true")) {
      refusals.add(
          "The target %s already has rows in %s. Check that it is the right server. If they are a"
              + " copy of the source's, add --adopt: the rows that differ are then replaced, and"
              + " saved in displaced_rows.",
          target.server(), some(strange));
    }
  }

  /** For a sink whose state comes from a topic that this worker's Kafka does not have. */
  void requireNoOtherWriter(Held held) {
    Deployment deployment = facts.deployment();
    String name = target.name();
    if (held.live() && !deployment.runs(name)) {
      refusals.add(
          "The target %s is being written by %s of another sync, in another directory or on a"
              + " cluster. Stop that one first; if it has just ended, try again.",
          target.server(), name);
    }
    String stored = Configs.address(deployment.config(name));
    if (deployment.has(name) && !stored.equalsIgnoreCase(Configs.address(target.config()))) {
      refusals.add(
          "The target %s holds the state of a %s from another set-up, and this one's %2$s writes to"
              + " %s. The target needs another name. %s",
          target.server(),
          name,
          stored,
          Refusals.forgetting(held.stored().identity(), "the target"));
    }
  }

  /** A sink that is moved forgets its position, so it could not notice this by itself. */
  void requireContinuity(Held held) {
    SourceMark mark = facts.survey().mark();
    Position applied = held.stored().position();
    if (mark != null && applied != null && !mark.holds(applied, held.stored().serverUuid())) {
      refusals.add(
          "The target %1$s has transactions that the source %2$s lacks, and may hold the only copy"
              + " of their rows. It has applied %3$s of the server %4$s. Check --from. To keep the"
              + " target as it is, leave it out. To make it equal to this source, add --reset %5$s:"
              + " the rows that it loses are saved in displaced_rows.",
          target.server(),
          facts.survey().source().server(),
          applied,
          held.stored().serverUuid(),
          target.name());
    }
  }

  private static String some(Collection<TableId> tables) {
    TableId first = tables.iterator().next();
    return tables.size() == 1
        ? first.toString()
        : first + " and " + Words.count(tables.size() - 1, "more table");
  }
}
