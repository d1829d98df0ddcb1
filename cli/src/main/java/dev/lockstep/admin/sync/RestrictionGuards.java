package dev.lockstep.admin.sync;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Refuses options that would lift one of the {@link Restrictions} by leaving it out. */
record RestrictionGuards(Facts facts, Refusals refusals) {
  void requireOfSource() {
    Map<String, String> before = facts.deployment().config(facts.sourceName());
    require(facts.sourceName(), facts.survey().source().server(), Restrictions.in(before));
    requireDatabases(Configs.list(before, Configs.DATABASES));
  }

  void requireOfSink(NamedTarget target) {
    require(
        target.name(), target.server(), Restrictions.in(facts.deployment().config(target.name())));
  }

  /** Without the connectors, the target's checkpoint tells what was withheld from it. */
  void requireRemembered(NamedTarget target, Checkpoint checkpoint) {
    require(
        facts.sourceName(), facts.survey().source().server(), Restrictions.ofSource(checkpoint));
    requireDatabases(Restrictions.databases(checkpoint));
    require(target.name(), target.server(), Restrictions.ofSink(checkpoint));
    if (Restrictions.changesShape(checkpoint, target.config())
        && !Restrictions.SHAPE.stream().allMatch(key -> mentions(target, key))) {
      refusals.add(
          "%s has taken only some columns or rows, and this command chooses others. Give its %s as"
              + " before. To change them, give all three, each as --set %s/KEY=VALUE, with no value"
              + " for none.",
          target, String.join(", ", Restrictions.SHAPE), target.name());
    }
    requireNoLostDoubts(target, checkpoint);
  }

  /** For a sink that has had a stop point, and whose connector is gone. */
  void requireStopPoint(NamedTarget target) {
    if (Restrictions.STOPS.stream().noneMatch(key -> mentions(target, key))) {
      refusals.add(
          "%s has run with a stop point, and this command leaves that out. Give it again. To lift"
              + " it, add --set %s/stop.before.gtid= with no value.",
          target, target.name());
    }
  }

  private boolean mentions(NamedTarget target, String key) {
    return facts.configs().mentions(target.name(), target.server(), key);
  }

  private void requireNoLostDoubts(NamedTarget target, Checkpoint checkpoint) {
    Survey.Source source = facts.survey().source().facts();
    Survey.Target found = target.facts();
    ColumnFilter before = Restrictions.columns(Restrictions.ofSource(checkpoint));
    if (source == null || found == null || before.isEmpty()) {
      return;
    }
    Map<String, String> config = target.config();
    Map<TableId, List<String>> taken = new TreeMap<>(source.columns());
    taken.keySet().removeIf(Predicate.not(Configs.tables(config)::matches));
    RenameRules rename = Configs.rename(config).on(found.names());
    ColumnFilter onSource = Restrictions.columns(facts.sourceConfig());
    List<String> doubtful =
        Restrictions.doubtful(
            taken,
            List.of(before, onSource, Restrictions.columns(config)),
            table -> found.columns().get(rename.apply(table)));
    if (!doubtful.isEmpty()) {
      refusals.add(
          "The target %s lacks %s, which may hold withheld values under another name. The source"
              + " that knew is gone. To withhold such a column, add it to column.exclude.list. To"
              + " take it, spell it out in column.include.list, beside a pattern for its table's"
              + " other columns.",
          target.server(), String.join(", ", doubtful));
    }
  }

  private void require(String name, Server server, Map<String, String> before) {
    before.forEach(
        (key, value) -> {
          if (!facts.configs().mentions(name, server, key)) {
            refusals.add(
                "%1$s has run with %2$s, and this command leaves that out. To keep it, add --set"
                    + " '%1$s/%2$s=%3$s'. To lift it, add --set %1$s/%2$s= with no value.",
                name, key, value.replace("'", "'\\''"));
          }
        });
  }

  /** A URL without a database takes all, which is also what an unset shell variable gives. */
  private void requireDatabases(List<String> before) {
    if (facts.configs().options().databases().isEmpty()
        && !before.isEmpty()
        && !before.contains("*")) {
      refusals.add(
          "The source has run with the databases %s, and --from names none. Name them again, or end"
              + " the URL with /* to take all.",
          String.join(",", before));
    }
  }
}
