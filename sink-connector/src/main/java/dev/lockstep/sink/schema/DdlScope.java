package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which tables of a statement the sink takes, and which must wait for a schema record because the
 * statement has tied them to something that the sink does not follow.
 */
final class DdlScope {
  private final SinkState state;
  private final TargetTables tables;
  private final TableSelection selection;

  DdlScope(SinkState state, TableSelection selection) {
    this.state = state;
    this.tables = state.tables();
    this.selection = selection;
  }

  /**
   * After a rename that was not replayed, child tables' foreign keys name the new parent on the
   * source and the old one on the target. So those children wait for a schema record.
   */
  void awaitChildren(TableDdl ddl) {
    if (!ddl.changesNames()) {
      return;
    }
    Set<TableId> parents =
        ddl.tables().stream().map(selection.rename()::apply).collect(Collectors.toSet());
    for (TargetTable table : tables.all()) {
      if (table.takesChanges() && table.refersTo(parents)) {
        tables.awaitSchema(
            table, "DDL on a table that it refers to could not be replayed.", CopyCause.SOURCE_DDL);
      }
    }
  }

  /**
   * Makes the table wait if a foreign key cascades to it from a table that the sink does not
   * replicate. The next schema record would refuse that key, but by then the key may have cascaded
   * and been dropped.
   */
  private void awaitIfCascadesUnseen(TargetTable table, Message.Ddl message, TableDdl ddl) {
    TableFilter scope = state.scope();
    // On the target, such a parent's name may be that of a table which the sink does take.
    List<TableId> unselectedParents =
        Statements.parents(message.statement(), ddl.tables().get(0)).stream()
            .filter(parent -> !takes(parent) && tables.unwritten(parent) == null)
            .map(selection.rename()::apply)
            .toList();
    for (ForeignKey key : requireNonNull(table.definition()).foreignKeys()) {
      if (key.cascades()
          && scope != null
          && (unselectedParents.contains(key.parent()) || !takesAs(key.parent(), scope))) {
        tables.awaitSchema(table, "A foreign key cascades to it from a table out of scope.");
      }
    }
  }

  /** Whether the sink would know a table of this name, and knows none. */
  boolean isNoTable(TableId source) {
    return takes(source) && tables.of(source) == null;
  }

  /**
   * Makes the table wait if the statement has made it one that the next schema record sets aside.
   */
  void awaitIfUnreplicable(TargetTable table, Message.Ddl message, TableDdl ddl) {
    if (requireNonNull(table.definition()).engine().equalsIgnoreCase("InnoDB")) {
      awaitIfCascadesUnseen(table, message, ddl);
    } else {
      tables.awaitSchema(table, "Its engine is not InnoDB.");
    }
  }

  /** Whether a table that the sink takes has this name on the target, or will have. */
  private boolean takesAs(TableId target, TableFilter scope) {
    TargetTable table = tables.at(target);
    return (table != null && (table.replicated() || table.unwritten()))
        || Stream.concat(
                selection.rename().tables().keySet().stream(),
                scope.databases().stream().map(database -> new TableId(database, target.name())))
            .anyMatch(source -> takes(source) && selection.rename().apply(source).equals(target));
  }

  /**
   * Whether the sink replicates this source table. Until the source has listed its tables, only
   * those that the sink already owns count.
   */
  boolean takes(TableId source) {
    TableFilter scope = state.scope();
    return tables.of(source) != null
        || (scope != null && scope.matches(source) && selection.filter().matches(source));
  }
}
