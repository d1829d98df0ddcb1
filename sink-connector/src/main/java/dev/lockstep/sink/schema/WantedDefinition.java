package dev.lockstep.sink.schema;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.sink.tables.Mapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a target is to have of one table in a schema record.
 *
 * @param projected the table in the sink's shape, under the source's names
 * @param definition the same under the target's names
 * @param mapping how the stream's rows become its rows
 */
record WantedDefinition(
    Message.Schemas.Table described,
    TableDefinition projected,
    TableDefinition definition,
    Mapping mapping) {

  /** Throws {@link TableRefusal} if the table is in doubt, or the shape does not suit it. */
  static WantedDefinition of(
      Message.Schemas.Table described, Selection selection, TargetNames names) {
    TableDefinition stream = described.definition();
    TableShape shape = selection.shape().of(stream.id(), stream.columnNames());
    if (shape.filter() != null) {
      // Making the matcher refuses a filter that does not suit the columns' types.
      new TableShape(List.of(), shape.filter()).matcher(Layout.of(stream));
    }
    TableDefinition projected = selection.project(stream);
    String caveat =
        Stream.of(
                described.withheld() == null ? null : "On the source: " + described.withheld(),
                selection.remark(stream.id()))
            .filter(Objects::nonNull)
            .collect(Collectors.joining(" "));
    Mapping mapping = shape.whole() ? Mapping.WHOLE : Mapping.of(shape, Layout.of(stream));
    return new WantedDefinition(
        described,
        projected,
        names.renamed(projected),
        mapping.withCaveat(caveat.isEmpty() ? null : caveat));
  }

  TableId source() {
    return described.definition().id();
  }

  TableId target() {
    return definition.id();
  }

  /** The columns of {@code actual}, withheld ones aside, whose values an ALTER would not keep. */
  List<String> lostColumns(TableDefinition actual) {
    return actual.columns().stream()
        .filter(old -> !old.generated() && !mapping.shape().excluded().contains(old.name()))
        .filter(old -> definition.columns().stream().noneMatch(next -> keepsValues(next, old)))
        .map(ColumnDefinition::name)
        .toList();
  }

  private static boolean keepsValues(ColumnDefinition next, ColumnDefinition old) {
    return next.name().equalsIgnoreCase(old.name())
        && next.type().equals(old.type())
        && Objects.equals(next.collation(), old.collation())
        && !next.generated()
        && (next.nullable() || !old.nullable());
  }

  /**
   * MySQL checks a foreign key when the second of its tables is created. With the parent first, a
   * key that the target rejects sets the child aside.
   */
  static List<WantedDefinition> parentsFirst(List<WantedDefinition> tables) {
    Map<TableId, WantedDefinition> left = new HashMap<>();
    tables.forEach(table -> left.put(table.target(), table));
    List<WantedDefinition> ordered = new ArrayList<>();
    tables.forEach(table -> addAfterParents(table.target(), left, ordered));
    return ordered;
  }

  private static void addAfterParents(
      TableId target, Map<TableId, WantedDefinition> left, List<WantedDefinition> ordered) {
    WantedDefinition table = left.remove(target);
    if (table != null) {
      table.definition.foreignKeys().forEach(key -> addAfterParents(key.parent(), left, ordered));
      ordered.add(table);
    }
  }
}
