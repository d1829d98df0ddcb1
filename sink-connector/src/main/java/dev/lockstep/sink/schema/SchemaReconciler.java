package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.KeyShape;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.SinkPreflight;
import dev.lockstep.sink.config.DdlApproval;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.diff.SchemaDiff;
import dev.lockstep.sink.mysql.TargetConnections;
import dev.lockstep.sink.mysql.ddl.Encryption;
import dev.lockstep.sink.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes sure that each target table is defined as its source, before any row is written to it. */
public final class SchemaReconciler {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaReconciler.class);
  private static final int MAX_REPORTED = 10;

  private enum Action {
    KEEP,
    ADOPT,
    CREATE,
    /** The sink's own table no longer has the source's definition. */
    REBUILD,
    /** {@code force} drops a table that is not the sink's. */
    FORCE,
    REFUSE
  }

  /** {@code actual} is the table on the target, if it exists. */
  private record Step(
      Message.Schemas.Table described,
      TableDefinition wanted,
      @Nullable TableDefinition actual,
      Action action) {
    TableId source() {
      return described.definition().id();
    }

    boolean drops() {
      return action == Action.REBUILD || action == Action.FORCE;
    }

    boolean creates() {
      return drops() || action == Action.CREATE;
    }

    boolean encrypts() {
      return Definitions.isEncrypted(wanted)
          && (creates() || !Definitions.isEncrypted(requireNonNull(actual)));
    }
  }

  private final Connection connection;
  private final Catalog catalog;
  private final SinkState state;
  private final TargetTables replicas;
  private final TableSelection selection;
  private final String stateDatabase;
  private final NameCase names;
  private final boolean force;
  private final boolean deferIndexes;
  private final DdlApproval approval;
  private final Encryption encryption;
  private final Losses losses;
  private final long currentFrom;

  /** {@code currentFrom} is the offset from which records were written after this attempt began. */
  public SchemaReconciler(
      TargetConnections target, SinkState state, SinkConfig config, long currentFrom)
      throws SQLException {
    this.connection = target.connection();
    this.catalog = new Catalog(connection);
    this.state = state;
    this.replicas = state.replicas();
    this.stateDatabase = target.tables().database();
    this.names = catalog.nameCase();
    this.selection = config.selection().on(names);
    this.force = config.force();
    this.deferIndexes = config.deferIndexes();
    this.approval = config.ddlApproval();
    this.encryption = new Encryption(connection, config.allowUnencrypted());
    this.losses = new Losses(connection);
    this.currentFrom = currentFrom;
  }

  Encryption encryption() {
    return encryption;
  }

  /** Releases the tables that this sink's config no longer takes, or takes under another name. */
  public void releaseUnselected() {
    for (TargetTable replica : List.copyOf(replicas.all())) {
      if (!selection.filter().matches(replica.source())
          || !selection.rename().apply(replica.source()).equals(replica.target())) {
        replicas.release(replica);
      }
    }
    state.select(selection.signature());
  }

  /** Releases the tables that a run of the source does not capture. */
  public void releaseUncaptured(TableFilter scope) {
    if (!scope.equals(state.scope())) {
      state.forgetCatalog();
      List.copyOf(replicas.all()).stream()
          .filter(replica -> !scope.matches(replica.source()))
          .forEach(replicas::release);
    }
  }

  /** Refuses tables that someone has changed since the sink last saw them. */
  public void checkUnchanged(Collection<TargetTable> tables) throws SQLException {
    List<String> problems = new ArrayList<>();
    for (TargetTable replica : tables) {
      if (!replica.following()) {
        continue;
      }
      TableDefinition known = requireNonNull(replica.definition());
      Cascades.requireParents(known, this::isSelectedTarget);
      TableDefinition actual = catalog.definition(replica.target());
      if (actual == null) {
        LOG.warn("{} is gone from the target, and will be copied again", replica.target());
        replicas.markAwaitingSchema(replica, "It was dropped on the target.");
      } else {
        problemWith(known, actual).ifPresent(problems::add);
      }
    }
    refuse(problems, "");
  }

  private boolean isSelectedTarget(TableId target) {
    TargetTable parent = replicas.at(target);
    return parent == null || !parent.released();
  }

  /** Checks all of the record's tables, and only then creates those that are missing. */
  public void apply(Message.Schemas schemas, long offset, Position here, String sourceUuid)
      throws SQLException {
    List<Step> steps = plan(schemas, offset, sourceUuid);
    if (steps == null) {
      LOG.info(
          "The schema record at offset {} is too old to take a table over by. Asking the source for"
              + " a new one.",
          offset);
      state.forgetCatalog();
      return;
    } else if (steps.isEmpty() && !schemas.complete()) {
      return;
    }
    state.store();
    for (Step step : steps) {
      if (step.action() != Action.KEEP) {
        TargetTable known = replicas.of(step.source());
        if (known == null || known.following()) {
          replicas.claim(step.source(), step.wanted().id(), "It is being copied.");
        }
      }
      requireNonNull(replicas.of(step.source())).lineage(step.described().lineage());
    }
    if (deferIndexes) {
      deferIndexes(steps);
    }
    // The names are ours before any table is touched, and no table is ever taken for whole.
    state.commit();
    for (Step step : steps) {
      if (step.drops()) {
        LOG.warn("To copy it afresh, dropping {}", losses.of(definitions(List.of(step))));
        Queries.execute(connection, "DROP TABLE IF EXISTS " + step.wanted().id());
      }
    }
    for (Step step : steps) {
      if (step.creates()) {
        indexParents(step.wanted());
        encryption.create(
            DeferredIndexes.expected(replicas.of(step.source()), step.wanted()),
            step.described().autoIncrement());
      } else if (step.encrypts()) {
        encryption.encrypt(step.wanted());
      }
    }
    for (Step step : steps) {
      TargetTable replica = requireNonNull(replicas.of(step.source()));
      replica.estimate(step.described().estimatedRows());
      if (step.action() == Action.KEEP) {
        replicas.define(replica, step.wanted(), true);
      } else {
        replicas.follow(replica, step.wanted(), here);
      }
    }
    if (schemas.complete()) {
      Set<TableId> listed = steps.stream().map(Step::source).collect(Collectors.toSet());
      List.copyOf(replicas.all()).stream()
          .filter(replica -> !listed.contains(replica.source()))
          .forEach(replicas::release);
      state.catalogApplied(schemas.scope(), schemas.checksums());
      selection.warnOfUnusedRenames(schemas.scope());
    }
    boolean usedForce = steps.stream().anyMatch(Step::drops);
    if (force && (usedForce || (schemas.complete() && state.force() == Force.ACTING))) {
      state.spendForce();
    }
  }

  /** A foreign key may rest on a plain index of its parent, so parents keep theirs. */
  private void deferIndexes(List<Step> steps) {
    Set<TableId> parents =
        Stream.concat(
                steps.stream().map(Step::wanted),
                replicas.all().stream().map(TargetTable::definition))
            .filter(Objects::nonNull)
            .flatMap(table -> table.foreignKeys().stream())
            .map(ForeignKey::parent)
            .collect(Collectors.toSet());
    for (Step step : steps) {
      TableDefinition wanted = step.wanted();
      if (step.creates()) {
        requireNonNull(replicas.of(step.source()))
            .unindexed(
                !parents.contains(wanted.id())
                    && !Definitions.withoutPlainIndexes(wanted).equals(wanted));
      }
    }
  }

  /** A parent whose copy began before it had this child may still lack its indexes. */
  private void indexParents(TableDefinition child) throws SQLException {
    for (ForeignKey key : child.foreignKeys()) {
      TargetTable parent = replicas.at(key.parent());
      if (parent != null) {
        DeferredIndexes.build(connection, parent);
      }
    }
  }

  /**
   * Returns null if the record is from the backlog and would decide, by its lineage or by {@code
   * force}, about a table that is not the sink's. A cycle may have been closed or opened since it
   * was written.
   */
  private @Nullable List<Step> plan(Message.Schemas schemas, long offset, String sourceUuid)
      throws SQLException {
    String targetUuid = requireNonNull(Queries.string(connection, "SELECT @@server_uuid"));
    boolean sameServer = sourceUuid.equals(targetUuid);
    CycleCheck cycles = new CycleCheck(targetUuid, names);
    boolean backlog = offset < currentFrom;
    List<Step> steps = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    Map<TableId, TableId> sources = new HashMap<>();
    for (Message.Schemas.Table table : schemas.tables()) {
      TableId source = table.definition().id();
      if (!selection.filter().matches(source)
          || !(schemas.complete() || state.catalogKnown() || replicas.of(source) != null)) {
        continue;
      }
      Cascades.requireParents(table.definition(), selection.filter()::matches);
      TableDefinition wanted = Definitions.renamed(table.definition(), selection.rename());
      requireFreeName(wanted.id(), sameServer ? schemas.scope() : null);
      // A complete record lists the name's holder too, unless it is gone.
      requireOneSource(source, sources, holder -> schemas.complete());
      TableDefinition actual = catalog.definition(wanted.id());
      TargetTable held = replicas.at(wanted.id());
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
      steps.add(new Step(table, wanted, actual, decide(source, wanted, actual, problems)));
    }
    Set<TableId> targets = sources.keySet();
    state.requireUnowned(targets);
    Preflight.require(SinkPreflight.grants(connection, targets));
    if (!problems.isEmpty()) {
      if (state.changed()) {
        state.commit();
      }
      refuse(problems, forceOffer(steps, problems.size()));
    }
    if (backlog && state.force() == Force.ARMED && !with(steps, Action.FORCE).isEmpty()) {
      return null;
    }
    for (Step step : steps) {
      if (step.encrypts()) {
        encryption.requireKeyring(step.wanted().id());
      }
    }
    List<Step> rebuilds = with(steps, Action.REBUILD);
    if (!rebuilds.isEmpty() && approval.holdsRebuild(offset)) {
      throw DdlApproval.rebuildRefusal(offset, losses.of(definitions(rebuilds)));
    }
    return steps;
  }

  /**
   * Offered only where a table is not the sink's. Beside any other problem, force would drop all
   * tables.
   */
  private String forceOffer(List<Step> steps, int problems) throws SQLException {
    List<Step> foreign = with(steps, Action.REFUSE);
    boolean all = problems > foreign.size();
    return foreign.isEmpty()
        ? ""
        : "\n" + losses.forceOffer(definitions(all ? steps : foreign), all, force);
  }

  private static List<Step> with(List<Step> steps, Action action) {
    return steps.stream().filter(step -> step.action() == action).toList();
  }

  private static Map<TableId, @Nullable TableDefinition> definitions(List<Step> steps) {
    Map<TableId, @Nullable TableDefinition> definitions = new TreeMap<>();
    steps.forEach(step -> definitions.put(step.wanted().id(), step.wanted()));
    return definitions;
  }

  /**
   * Refuses a table whose name on the target is another's.
   *
   * @param sources by their names on the target, the tables that come with it; it is added
   * @param leaves whether a table that the sink holds now gives its name up
   */
  void requireOneSource(TableId source, Map<TableId, TableId> sources, Predicate<TableId> leaves) {
    TableId target = selection.rename().apply(source);
    TableId other = sources.put(target, source);
    TargetTable holder = replicas.at(target);
    if (other == null && holder != null && !holder.released() && !leaves.test(holder.source())) {
      other = holder.source();
    }
    if (other != null && !other.equals(source)) {
      throw new Refusal(
          "The source's tables %s and %s would both become %s. Nothing was written. Change database.rename, or exclude one of them."
              .formatted(other, source, target));
    }
  }

  /** {@code captured} is what the source captures, if the target is the source's own server. */
  void requireFreeName(TableId target, @Nullable TableFilter captured) {
    if (target.database().equals(names.fold(stateDatabase))) {
      throw new Refusal(
          "Table %s would lie in the sink's state database. Nothing was written. Change state.database or database.rename."
              .formatted(target));
    } else if (captured != null && captured.matches(target)) {
      throw new Refusal(
          "The target is the source's own server, and %s is among the tables that the source captures. Nothing was written. Point database.hostname at another server, or set database.rename."
              .formatted(target));
    }
  }

  private Action decide(
      TableId source,
      TableDefinition wanted,
      @Nullable TableDefinition actual,
      List<String> problems)
      throws SQLException {
    if (actual == null) {
      return Action.CREATE;
    }
    TargetTable replica = replicas.at(wanted.id());
    TableDefinition known = replica == null ? null : replica.definition();
    Optional<String> problem = problemWith(wanted, actual);
    if (replica == null || known == null) {
      return decideForeign(wanted.id(), problem.orElse(null), problems);
    }
    boolean following = replica.following() && replica.source().equals(source);
    if (problem.isEmpty()) {
      return following ? Action.KEEP : Action.ADOPT;
    }
    // If the table is as we left it, the difference is DDL that we missed or could not imitate.
    boolean ours = !following || !replica.confirmed();
    if (ours && problemWith(known, actual).isEmpty()) {
      return Action.REBUILD;
    }
    // Once the operator has run the ALTER, the check at the task's start must agree with it.
    replicas.define(replica, wanted, true);
    replica.editProgress().redefined(!KeyShape.of(known).equals(KeyShape.of(wanted)));
    problems.add(problem.get());
    return Action.KEEP;
  }

  private Action decideForeign(TableId table, @Nullable String problem, List<String> problems)
      throws SQLException {
    boolean hasRows = catalog.hasRows(table);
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

  private Optional<String> problemWith(TableDefinition wanted, TableDefinition actual)
      throws SQLException {
    List<String> triggers = catalog.triggers(actual.id());
    if (!triggers.isEmpty()) {
      String drops =
          triggers.stream()
              .map(name -> "DROP TRIGGER " + new TableId(actual.id().database(), name) + ";")
              .collect(Collectors.joining("\n"));
      return Optional.of(
          "Target table %s has a trigger, which would act again on changes that the source's triggers have acted on. Nothing was written. Run this on the target, then restart the task:\n%s"
              .formatted(actual.id(), drops));
    }
    return SchemaDiff.between(DeferredIndexes.expected(replicas.at(actual.id()), wanted), actual)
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
}
