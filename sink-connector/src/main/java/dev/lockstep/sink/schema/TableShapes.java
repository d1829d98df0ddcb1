package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.shape.Condition;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.sink.config.TableSelection;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.CopyCause;
import dev.lockstep.sink.tables.Mapping;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies the sink's {@link Selection} to its tables, and keeps their {@link Mapping}s current
 * between schema records.
 */
public final class TableShapes {
  private static final Logger LOG = LoggerFactory.getLogger(TableShapes.class);

  private final SinkState state;
  private final TargetTables tables;

  public TableShapes(SinkState state) {
    this.state = state;
    this.tables = state.tables();
  }

  /**
   * Gives the state its selection at a start. A table whose shape has changed takes no change until
   * a current schema record has given it the new one. The config goes by today's names, and may
   * show under an earlier name what it withholds today.
   */
  void load(TableSelection config) {
    String doubts = state.committed().doubts();
    Selection selection =
        Selection.of(config.filter()::matches, config.shape(), StoredDoubts.read(doubts));
    boolean sameShape = Objects.equals(state.shape(), config.shape().signature());
    List<TargetTable> defined =
        tables.all().stream().filter(t -> t.replicated() && t.definition() != null).toList();
    if (!selection.isAccepted() && !defined.isEmpty()) {
      selection =
          selection.assuming(
              defined.stream()
                  .collect(Collectors.toMap(TargetTable::source, TableShapes::streamColumns)),
              sameShape);
    }
    state.selected(sameShape ? selection.accepted() : selection);
    for (TargetTable table : sameShape ? List.<TargetTable>of() : defined) {
      TableShape next = selection.shape().of(table.source(), streamColumns(table));
      if (table.takesChanges() && !next.equals(table.shape())) {
        tables.awaitSchema(table, "It waits for its new shape.", CopyCause.MISSED_CHANGE);
      }
    }
  }

  /**
   * Whether a sink that has tables is still on its way to the record that gives them a new shape.
   */
  static boolean awaitsNewShape(SinkState state, TableSelection config) {
    String signature = config.shape().signature();
    return signature != null && !signature.equals(state.shape()) && !state.tables().all().isEmpty();
  }

  /** False until the sink has seen the tables against which others could be new. */
  static boolean followsSchema(SinkState state) {
    return state.selected().hasBaseline()
        || state.catalogKnown()
        || !state.tables().all().isEmpty();
  }

  private static List<String> streamColumns(TargetTable table) {
    return table.mapper().stream().names();
  }

  /**
   * The definition that the target is to have, under the source's names. Throws {@link
   * TableRefusal} if the table is in doubt, or the shape does not suit it.
   */
  static TableDefinition project(Selection selection, TableDefinition stream) {
    Condition filter = selection.shape().filterOf(stream.id(), stream.columnNames());
    if (filter != null) {
      new TableShape(List.of(), filter).matcher(Layout.of(stream));
    }
    return selection.project(stream);
  }

  static Mapping mappingOf(Selection selection, Message.Schemas.Table described) {
    TableDefinition stream = described.definition();
    TableShape own = selection.shape().of(stream.id(), stream.columnNames());
    String remarks =
        Stream.of(
                described.withheld() == null ? null : "On the source: " + described.withheld(),
                selection.remark(stream.id()))
            .filter(Objects::nonNull)
            .collect(Collectors.joining(" "));
    return (own.whole() ? Mapping.WHOLE : Mapping.of(own, Layout.of(stream)))
        .withCaveat(remarks.isEmpty() ? null : remarks);
  }

  /** Gives the table its mapping from a schema record, and logs what is new in it. */
  static void map(TargetTable table, Mapping mapping, TableDefinition stream) {
    if (mapping.caveat() != null && !mapping.caveat().equals(table.mapping().caveat())) {
      LOG.warn("{}: {}", table.target(), mapping.caveat());
    }
    Condition filter = mapping.shape().filter();
    if (filter != null && !filter.equals(table.shape().filter())) {
      CreateTableParser.parse(stream).columns().stream()
          .filter(column -> filter.tests(column.name(), Condition.Operator.NOT_IN))
          .filter(column -> String.valueOf(column.collation()).endsWith("_ci"))
          .filter(column -> !column.type().at(0, "ENUM"))
          .forEach(
              column ->
                  LOG.warn(
                      "The row.filter of {} compares {} by its bytes, though MySQL ignores letter"
                          + " case in it. So <> 'EU' lets 'eu' through. Name the values to keep,"
                          + " with = or IN.",
                      stream.id(),
                      Names.quote(column.name())));
    }
    table.map(mapping);
  }

  /**
   * Takes the stream's columns after DDL, if they give the target's. Otherwise the next change will
   * not fit, and has the table wait.
   */
  public void follow(Message.Columns columns) {
    TargetTable table = tables.of(columns.table());
    if (table == null || !table.takesChanges() || table.confirmed() || state.selected().isWhole()) {
      return;
    }
    Layout stream = columns.layout().layout(table.source());
    List<String> withheld = state.selected().columns().among(table.source(), stream.names());
    Layout projected = stream.project(stream.positionsWithout(withheld));
    if (projected.fingerprint().equals(table.layout().fingerprint())
        && (withheld.isEmpty() || projected.key().equals(table.layout().key()))) {
      table.map(
          Mapping.of(new TableShape(withheld, table.shape().filter()), stream)
              .withCaveat(table.mapping().caveat()));
    }
  }

  /**
   * Stops a table's changes if a statement has put it in doubt, has brought it under another
   * filter, or has left it with a column that is now withheld.
   */
  void afterDdl(Selection selection, TargetTable table) {
    String obstacle = selection.obstacle(table.source());
    if (obstacle != null) {
      tables.setAside(table, obstacle);
    } else if (table.takesChanges()
        && !(Objects.equals(filterOf(selection, table), table.shape().filter())
            && selection
                .columns()
                .among(table.source(), requireNonNull(table.definition()).columnNames())
                .isEmpty())) {
      tables.awaitSchema(table, "DDL has changed its shape.", CopyCause.SOURCE_DDL);
    }
  }

  /** For a table that was created in the stream. Its first change shows which columns it lacks. */
  static void created(Selection selection, TargetTable table) {
    table.map(new Mapping(new TableShape(List.of(), filterOf(selection, table)), null, null));
  }

  private static @Nullable Condition filterOf(Selection selection, TargetTable table) {
    return selection.shape().filterOf(table.source(), selection.knownColumns(table.source()));
  }
}
