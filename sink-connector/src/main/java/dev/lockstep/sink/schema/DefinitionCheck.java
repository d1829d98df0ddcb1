package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.state.Force;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Says what keeps the sink from writing to a target table as it is defined now.
 *
 * @param triggered the tables whose triggers it reports
 */
record DefinitionCheck(SchemaContext context, Set<TableId> triggered) {
  private static final int MAX_REPORTED = 10;

  /** Lists the target's triggers once, for any number of tables. */
  static DefinitionCheck withTriggers(SchemaContext context) {
    return new DefinitionCheck(context, Set.copyOf(context.schema().tablesWithTriggers()));
  }

  /** For tables that take changes, which {@link OtherWriters} watches for triggers. */
  static DefinitionCheck withoutTriggers(SchemaContext context) {
    return new DefinitionCheck(context, Set.of());
  }

  /** How someone else has changed the table since the sink stored its definition. */
  Optional<String> changeByOwner(TargetTable table, TableDefinition actual) {
    boolean altering = table.departures().altering();
    return problemWith(altering ? actual : requireNonNull(table.definition()), actual);
  }

  Optional<String> problemWith(TableDefinition wanted, TableDefinition actual) {
    List<String> triggers =
        triggered.contains(actual.id()) ? context.schema().triggers(actual.id()) : List.of();
    if (!triggers.isEmpty()) {
      String drops =
          triggers.stream()
              .map(name -> "DROP TRIGGER " + new TableId(actual.id().database(), name) + ";")
              .collect(Collectors.joining("\n"));
      return Optional.of(
          "Target table %s has a trigger, which would act again on changes that the source's triggers have acted on. Nothing was written. Run this on the target, then restart the task:\n%s"
              .formatted(actual.id(), drops));
    }
    TargetTable table = context.tables().at(actual.id());
    boolean unindexed = table != null && table.departures().unindexed();
    return SchemaDiff.between(unindexed ? Definitions.withoutPlainIndexes(wanted) : wanted, actual)
        .map(diff -> diff.message(context.schema().keyRules()));
  }

  Refusal refusal(List<String> problems, String forceOffer) {
    int more = problems.size() - MAX_REPORTED;
    String message =
        problems.stream().limit(MAX_REPORTED).collect(Collectors.joining("\n"))
            + (more > 0 ? "\nAnd " + more + " more tables." : "");
    // Where force is not offered, the message ends in the SQL that fixes the table.
    return context.config().force() && context.state().force() == Force.ARMED
        ? new CannotResume(message, CannotResume.TOPIC_END)
        : new Refusal(message + forceOffer);
  }
}
