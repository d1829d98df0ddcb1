package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares target tables with what the sink expects, and refuses those that differ. */
final class DefinitionCheck {
  private static final Logger LOG = LoggerFactory.getLogger(DefinitionCheck.class);
  private static final int MAX_REPORTED = 10;

  private final TargetSchema schema;
  private final SinkState state;
  private final TargetTables tables;
  private final boolean force;

  DefinitionCheck(TargetSchema schema, SinkState state, boolean force) {
    this.schema = schema;
    this.state = state;
    this.tables = state.tables();
    this.force = force;
  }

  /** Refuses tables that someone has changed since the sink last saw them. */
  void checkUnchanged(Collection<TargetTable> toCheck) {
    List<String> problems = new ArrayList<>();
    for (TargetTable table : toCheck) {
      if (!table.takesChanges()) {
        continue;
      }

      TableDefinition actual = schema.definition(table.target());
      if (actual == null) {
        LOG.warn("{} is gone from the target, and will be copied again", table.target());
        tables.awaitSchema(table, "It was dropped on the target.");
      } else {
        changeByOwner(table, OwnColumns.note(table, actual)).ifPresent(problems::add);
      }
    }
    refuse(problems, "");
  }

  Optional<String> changeByOwner(TargetTable table, TableDefinition actual) {
    return problemWith(
        table.departures().altering() ? actual : requireNonNull(table.definition()), actual);
  }

  Optional<String> problemWith(TableDefinition wanted, TableDefinition actual) {
    List<String> triggers = schema.triggers(actual.id());
    if (!triggers.isEmpty()) {
      String drops =
          triggers.stream()
              .map(name -> "DROP TRIGGER " + new TableId(actual.id().database(), name) + ";")
              .collect(Collectors.joining("\n"));
      return Optional.of(
          "Target table %s has a trigger, which would act again on changes that the source's triggers have acted on. Nothing was written. Run this on the target, then restart the task:\n%s"
              .formatted(actual.id(), drops));
    }
    return SchemaDiff.between(DeferredIndexes.expected(tables.at(actual.id()), wanted), actual)
        .map(SchemaDiff::message);
  }

  void refuse(List<String> problems, String forceOffer) {
    if (problems.isEmpty()) {
      return;
    }
    int more = problems.size() - MAX_REPORTED;
    String message =
        problems.stream().limit(MAX_REPORTED).collect(Collectors.joining("\n"))
            + (more > 0 ? "\nAnd " + more + " more tables." : "");
    // Where force is not offered, the message ends in the SQL that fixes the table.
    throw force && state.force() == Force.ARMED
        ? new CannotResume(message, CannotResume.TOPIC_END)
        : new Refusal(message + forceOffer);
  }
}
