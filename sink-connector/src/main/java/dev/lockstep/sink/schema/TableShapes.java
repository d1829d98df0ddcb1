package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.shape.Doubts;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.Mapping;
import dev.lockstep.sink.tables.TargetTable;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps the sink's {@link Selection} and its tables' mappings current between schema records. */
record TableShapes(SchemaContext context) {
  /**
   * Gives the state its selection at a start. A table whose shape has changed takes no change until
   * a current schema record has given it the new one. The config goes by today's names, and may
   * show under an earlier name what it withholds today.
   */
  void load() {
    TableSelection config = context.selection();
    Doubts doubts = StoredDoubts.read(context.state().committed().doubts());
    Selection selection = Selection.of(config.filter()::matches, config.shape(), doubts);
    boolean sameShape = !context.hasNewShape();
    List<TargetTable> defined =
        context.tables().all().stream()
            .filter(table -> table.replicated() && table.definition() != null)
            .toList();
    if (!selection.isAccepted() && !defined.isEmpty()) {
      // Unless the sink's table lists have changed too, any other table appears after the new
      // shape.
      boolean sameTables = config.signature().equals(context.state().committed().selection());
      selection =
          selection.assuming(
              defined.stream()
                  .collect(Collectors.toMap(TargetTable::source, TableShapes::streamColumns)),
              sameShape || sameTables);
    }
    context.state().selected(sameShape ? selection.accepted() : selection);
    for (TargetTable table : sameShape ? List.<TargetTable>of() : defined) {
      TableShape next = selection.shape().of(table.source(), streamColumns(table));
      if (table.takesChanges() && !next.equals(table.shape())) {
        context.tables().awaitSchema(table, "It waits for its new shape.", CopyCause.MISSED_CHANGE);
      }
    }
  }

  private static List<String> streamColumns(TargetTable table) {
    return table.mapper().stream().names();
  }

  /**
   * Takes the stream's columns after DDL, if they give the target's. Otherwise the next change will
   * not fit, and has the table wait.
   */
  void follow(Message.Columns columns) {
    Selection selection = context.state().selected();
    TargetTable table = context.tables().of(columns.table());
    if (table == null || !table.takesChanges() || table.confirmed() || selection.isWhole()) {
      return;
    }
    Layout stream = columns.layout().layout(table.source());
    List<String> withheld = selection.columns().among(table.source(), stream.names());
    Layout projected = stream.project(stream.positionsWithout(withheld));
    if (projected.fingerprint().equals(table.layout().fingerprint())
        && (withheld.isEmpty() || projected.key().equals(table.layout().key()))) {
      table.map(
          Mapping.of(new TableShape(withheld, table.shape().filter()), stream)
              .withCaveat(table.mapping().caveat()));
    }
  }

  /** Holds back or compares again each table whose shape the source's statement has disturbed. */
  void afterStatement(Message.Ddl message, TableDdl ddl, Selection after) {
    TableId name = new Renames(ddl.renames()).finalName(ddl.tables().get(0));
    TargetTable altered = context.tables().of(name);
    if (altered != null) {
      context.shapedDdl().afterAlter(message, altered);
    }
    if (!after.isWhole()) {
      context.tablesOf(ddl.tables()).forEach(table -> holdBackIfChanged(after, table));
    }
  }

  /**
   * Stops a table's changes if a statement has put it in doubt, has brought it under another
   * filter, or has left it with a column that is now withheld.
   */
  private void holdBackIfChanged(Selection selection, TargetTable table) {
    String obstacle = selection.obstacle(table.source());
    if (obstacle != null) {
      context.tables().setAside(table, obstacle);
    } else if (table.takesChanges()
        && !(Objects.equals(filterOf(selection, table), table.shape().filter())
            && selection
                .columns()
                .among(table.source(), requireNonNull(table.definition()).columnNames())
                .isEmpty())) {
      context.tables().awaitSchema(table, "DDL has changed its shape.", CopyCause.EXPLAINED);
    }
  }

  static @Nullable Condition filterOf(Selection selection, TargetTable table) {
    return selection.shape().filterOf(table.source(), selection.knownColumns(table.source()));
  }
}
