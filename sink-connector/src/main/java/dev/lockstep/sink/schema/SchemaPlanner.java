package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeyShape;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.DdlApproval;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.schema.TablePlan.Action;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what a schema record calls for on each table, or refuses the record. It runs no DDL. */
final class SchemaPlanner {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaPlanner.class);
  private static final int MAX_REPORTED = 10;

  private final TargetSchema schema;
  private final StateStore store;
  private final SinkState state;
  private final Committer committer;
  private final TargetTables targets;
  private final TableSelection selection;
  private final TargetNames names;
  private final boolean force;
  private final DdlApproval approval;
  private final Losses losses;
  private final long currentFrom;

  SchemaPlanner(
      Destination destination,
      SinkState state,
      Committer committer,
      SinkConfig config,
      long currentFrom) {
    this.schema = destination.schema();
    this.store = destination.store();
    this.state = state;
    this.committer = committer;
    this.targets = state.tables();
    this.selection = config.selection().on(schema.nameCase());
    this.names = new TargetNames(selection.rename(), targets, config.stateDatabase());
    this.force = config.force();
    this.approval = config.ddlApproval();
    this.losses = new Losses(schema);
    this.currentFrom = currentFrom;
  }

  /**
   * Returns null if the record is from the backlog and would decide, by its lineage or by {@code
   * force}, about a table that is not the sink's. A cycle may have been closed or opened since it
   * was written.
   */
  @Nullable List<TablePlan> plan(Message.Schemas schemas, long offset, String sourceUuid)
      throws InterruptedException {
    String targetUuid = schema.serverUuid();
    boolean sameServer = sourceUuid.equals(targetUuid);
    CycleCheck cycles = new CycleCheck(targetUuid, schema.nameCase());
    boolean backlog = offset < currentFrom;
    List<TablePlan> steps = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    Map<TableId, TableId> sources = new HashMap<>();
    for (Message.Schemas.Table table : schemas.tables()) {
      TableId source = table.definition().id();
      if (!selection.filter().matches(source)
          || !(schemas.complete() || state.catalogKnown() || targets.of(source) != null)) {
        continue;
      }
      Cascades.requireParents(table.definition(), selection.filter()::matches);
      TableDefinition wanted = Definitions.renamed(table.definition(), selection.rename());
      names.requireFreeName(wanted.id(), sameServer ? schemas.scope() : null);
      // A complete record lists the name's holder too, unless it is gone.
      names.requireOneSource(source, sources, holder -> schemas.complete());
      TableDefinition actual = schema.definition(wanted.id());
      TargetTable held = targets.at(wanted.id());
      boolean foreign = held == null || held.definition() == null || held.released();
      String cycle = cycles.objection(table, wanted.id(), foreign && actual != null);
      if (cycle != null && foreign && backlog) {
        return null;
      } else if (cycle != null) {
        throw new Refusal(
            foreign
                ? cycle
                : cycle
                    + " This sink has written to the table before, so also move its offset to the"
                    + " topic's end.");
      }
      steps.add(new TablePlan(table, wanted, actual, decide(source, wanted, actual, problems)));
    }
    store.requireUnowned(sources.keySet());
    schema.requireGrants(sources.keySet());
    if (!problems.isEmpty()) {
      if (state.changed()) {
        committer.commit();
      }
      refuse(problems, forceOffer(steps, problems.size()));
    }
    if (backlog && state.force() == Force.ARMED && !TablePlan.with(steps, Action.FORCE).isEmpty()) {
      return null;
    }
    for (TablePlan step : steps) {
      if (step.encrypts()) {
        schema.requireKeyring(step.wanted().id());
      }
    }
    List<TablePlan> rebuilds = TablePlan.with(steps, Action.REBUILD);
    if (!rebuilds.isEmpty() && approval.holdsRebuild(offset)) {
      throw DdlApproval.rebuildRefusal(offset, losses.of(TablePlan.definitions(rebuilds)));
    }
    return steps;
  }

  /**
   * Offered only where a table is not the sink's. Beside any other problem, force would drop all
   * tables.
   */
  private String forceOffer(List<TablePlan> steps, int problems) {
    List<TablePlan> foreign = TablePlan.with(steps, Action.REFUSE);
    boolean all = problems > foreign.size();
    return foreign.isEmpty()
        ? ""
        : "\n" + losses.forceOffer(TablePlan.definitions(all ? steps : foreign), all, force);
  }

  private Action decide(
      TableId source,
      TableDefinition wanted,
      @Nullable TableDefinition actual,
      List<String> problems) {
    if (actual == null) {
      return Action.CREATE;
    }
    TargetTable owned = targets.at(wanted.id());
    TableDefinition known = owned == null ? null : owned.definition();
    Optional<String> problem = problemWith(wanted, actual);
    if (owned == null || known == null) {
      return decideForeign(wanted.id(), problem.orElse(null), problems);
    }
    boolean following = owned.following() && owned.source().equals(source);
    if (problem.isEmpty()) {
      return following ? Action.KEEP : Action.ADOPT;
    }
    // If the table is as we left it, the difference is DDL that we missed or could not imitate.
    boolean ours = !following || !owned.confirmed();
    if (ours && problemWith(known, actual).isEmpty()) {
      return Action.REBUILD;
    }
    // Once the operator has run the ALTER, the check at the task's start must agree with it.
    targets.define(owned, wanted, true);
    owned.editProgress().redefined(!KeyShape.of(known).equals(KeyShape.of(wanted)));
    problems.add(problem.get());
    return Action.KEEP;
  }

  private Action decideForeign(TableId table, @Nullable String problem, List<String> problems) {
    boolean hasRows = schema.hasRows(table);
    if (problem == null && !hasRows) {
      return Action.ADOPT;
    } else if (force && state.force() != Force.SPENT) {
      return Action.FORCE;
    }
    problems.add(
        hasRows
            ? "Target table %s has rows, and this sink has no checkpoint for it. Nothing was written. Check that database.hostname is the right server. Then exclude the table, set database.rename, or move the table aside with RENAME TABLE, and restart the task."
                .formatted(table)
            : requireNonNull(problem));
    return hasRows ? Action.REFUSE : Action.KEEP;
  }

  /** Refuses tables that someone has changed since the sink last saw them. */
  void checkUnchanged(Collection<TargetTable> tables) {
    List<String> problems = new ArrayList<>();
    for (TargetTable owned : tables) {
      if (!owned.following()) {
        continue;
      }
      TableDefinition known = requireNonNull(owned.definition());
      Cascades.requireParents(known, this::isSelectedTarget);
      TableDefinition actual = schema.definition(owned.target());
      if (actual == null) {
        LOG.warn("{} is gone from the target, and will be copied again", owned.target());
        targets.markAwaitingSchema(owned, "It was dropped on the target.");
      } else {
        problemWith(known, actual).ifPresent(problems::add);
      }
    }
    refuse(problems, "");
  }

  private Optional<String> problemWith(TableDefinition wanted, TableDefinition actual) {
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
    return SchemaDiff.between(DeferredIndexes.expected(targets.at(actual.id()), wanted), actual)
        .map(SchemaDiff::message);
  }

  private void refuse(List<String> problems, String forceOffer) {
    if (problems.isEmpty()) {
      return;
    }
    int more = problems.size() - MAX_REPORTED;
    String message =
        problems.stream().limit(MAX_REPORTED).collect(Collectors.joining("\n"))
            + (more > 0 ? "\nAnd " + more + " more tables." : "");
    // Without force the message ends in its statement, which is the gentler way out.
    throw force && state.force() == Force.ARMED
        ? new CannotResume(message, CannotResume.TOPIC_END)
        : new Refusal(message + forceOffer);
  }

  private boolean isSelectedTarget(TableId target) {
    TargetTable parent = targets.at(target);
    return parent == null || !parent.released();
  }
}
