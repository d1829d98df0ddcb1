package dev.lockstep.sink.schema;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.shape.Projection;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.Mapping;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the sink's {@link Shape} to its tables, and keeps their {@link Mapping}s current between
 * schema records.
 */
public final class TableShapes {
  private static final Logger LOG = LoggerFactory.getLogger(TableShapes.class);

  private final Shape shape;
  private final TargetTables tables;

  public TableShapes(Shape shape, TargetTables tables) {
    this.shape = shape;
    this.tables = tables;
  }

  /**
   * The definition that the target is to have, under the source's names. Throws {@link
   * TableRefusal} if the shape does not suit it.
   */
  TableDefinition project(TableDefinition stream) {
    Condition filter = shape.filterOf(stream.id());
    if (filter != null) {
      new TableShape(List.of(), filter).matcher(Layout.of(stream));
    }
    return Projection.of(stream, shape.columns(), filter);
  }

  Mapping mappingOf(TableDefinition stream) {
    TableShape own = shape.of(stream.id(), stream.columnNames());
    return own.whole() ? Mapping.WHOLE : Mapping.of(own, Layout.of(stream));
  }

  /**
   * For a table that was created in the stream. The columns that it leaves out are known by its
   * first change.
   */
  void created(TargetTable table) {
    table.map(new Mapping(new TableShape(List.of(), shape.filterOf(table.source())), null, null));
  }

  /**
   * Takes the stream's columns after DDL, if they give the target's. Otherwise the next change will
   * not fit, and has the table wait.
   */
  public void follow(Message.Columns columns) {
    TargetTable table = tables.of(columns.table());
    if (table == null
        || !table.following()
        || table.confirmed()
        || (shape.equals(Shape.WHOLE) && table.shape().whole())) {
      return;
    }
    Layout stream = columns.layout().layout(table.source());
    List<String> lacking =
        stream.names().stream().filter(name -> !table.layout().names().contains(name)).toList();
    Layout projected = stream.project(stream.positionsWithout(lacking));
    if (lacking.stream()
            .allMatch(
                name ->
                    shape.columns().excludes(table.source(), name)
                        || table.shape().excluded().contains(name))
        && projected.fingerprint().equals(table.layout().fingerprint())
        && (lacking.isEmpty() || projected.key().equals(table.layout().key()))) {
      table.map(
          Mapping.of(new TableShape(lacking, table.shape().filter()), stream)
              .withCaveat(table.mapping().caveat()));
    }
  }

  /** Whether a table's rows would be mapped in the same way under another name. */
  boolean isAlike(TargetTable table, TableId other) {
    List<String> columns = table.mapper().stream().names();
    return table.shape().equals(shape.of(other, columns));
  }

  /** Says where a cascade passes through a filtered table, whose hidden rows it cannot follow. */
  void warnOfHiddenCascades() {
    Cascades cascades = tables.cascades();
    for (TargetTable table : tables.all()) {
      String caveat =
          cascades.ancestors(table.target()).stream()
              .sorted()
              .map(tables::at)
              .filter(
                  parent ->
                      parent != null
                          && parent.shape().filter() != null
                          && !cascades.leadingTo(parent.target()).isEmpty())
              .map(
                  parent ->
                      "A cascade can reach it through rows of %s that row.filter hides. If one of those has children on this target, only the next checksum pass finds them. Filter all of these tables by the same tenant or region."
                          .formatted(parent.target()))
              .findFirst()
              .orElse(null);
      if (caveat != null && !caveat.equals(table.mapping().caveat())) {
        LOG.warn("{}: {}", table.target(), caveat);
      }
      table.map(table.mapping().withCaveat(caveat));
    }
  }
}
