package dev.lockstep.sink.schema;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.tables.TargetTable;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out what others have done to the sink's tables, and notes or refuses it. */
public final class TargetInspector {
  private static final Logger LOG = LoggerFactory.getLogger(TargetInspector.class);
  private static final long INSPECTION_MILLIS = 10;

  private final SchemaContext context;
  private final InstantSource clock;
  private final OtherWriters otherWriters;

  /** The tables that a large schema record has left to be compared with the target bit by bit. */
  private final Set<TargetTable> uninspected = new LinkedHashSet<>();

  TargetInspector(SchemaContext context, Committer committer, InstantSource clock) {
    this.context = context;
    this.clock = clock;
    this.otherWriters = new OtherWriters(context, committer, this);
  }

  /** Refuses tables that someone has changed since the sink last saw them. */
  public void checkUnchanged(Collection<TargetTable> tables) {
    check(DefinitionCheck.withTriggers(context), tables, this::read);
  }

  private void check(
      DefinitionCheck check,
      Collection<TargetTable> tables,
      Function<TargetTable, @Nullable TableDefinition> onTarget) {
    List<String> problems = new ArrayList<>();
    for (TargetTable table : tables.stream().filter(TargetTable::takesChanges).toList()) {
      TableDefinition actual = onTarget.apply(table);
      if (actual == null) {
        LOG.warn("{} is gone from the target, and will be copied again", table.target());
        context.tables().awaitSchema(table, "It was dropped on the target.");
      } else {
        check.changeByOwner(table, OwnerParts.noteColumns(table, actual)).ifPresent(problems::add);
      }
    }
    if (!problems.isEmpty()) {
      throw check.refusal(problems, "");
    }
  }

  /**
   * Notes the owner's parts of the {@code named} source tables, and checks the {@code altered}
   * ones. After a crash the statement may have changed them, so what was noted before it holds.
   */
  void beforeStatement(Message.Ddl message, List<TableId> named, List<TableId> altered) {
    if (!context.hasBegun(message)) {
      Map<TargetTable, TableDefinition> found = new HashMap<>();
      for (TargetTable table : context.tablesOf(named)) {
        TableDefinition actual = table.takesChanges() ? read(table) : null;
        if (actual != null) {
          OwnerParts.note(table, actual);
          found.put(table, actual);
        }
      }
      check(DefinitionCheck.withoutTriggers(context), context.tablesOf(altered), found::get);
    }
  }

  /** Notes the owner's columns before a copy, which must leave their values alone. */
  public void noteOwnColumns(TargetTable table) {
    TableDefinition actual = read(table);
    if (actual != null) {
      OwnerParts.noteColumns(table, actual);
    }
  }

  private @Nullable TableDefinition read(TargetTable table) {
    return context.schema().definition(table.target());
  }

  void inspectLater(List<TargetTable> tables) {
    uninspected.addAll(tables);
  }

  /** Compares the table now if that is still owed, since it must not become verified before. */
  public void inspectIfDue(TargetTable table) {
    if (uninspected.remove(table) && table.equals(context.tables().at(table.target()))) {
      check(DefinitionCheck.withoutTriggers(context), List.of(table), this::read);
    }
  }

  /** Goes on with the comparisons that are owed, for a moment. */
  public void inspectSome() {
    long until = clock.millis() + INSPECTION_MILLIS;
    while (!uninspected.isEmpty() && clock.millis() < until) {
      inspectIfDue(uninspected.iterator().next());
    }
  }

  /** Looks for triggers and events that write to the sink's tables. */
  public void checkOtherWriters() throws InterruptedException {
    otherWriters.check();
  }
}
