package dev.lockstep.admin.displaced;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The source's table that saved rows belong in, as far as the target's copy of it shows. A place is
 * an index into {@code columns}, and into a saved row's values.
 *
 * @param key the places that identify a row; empty if none do
 * @param uniques the places of each unique key over whole columns
 */
record TableNow(
    SavedTable saved,
    ColumnMatch match,
    List<Integer> key,
    List<List<Integer>> uniques,
    List<Link> parents,
    List<Link> children) {

  /**
   * A foreign key between these places and the {@code columns} of another of the source's tables.
   */
  record Link(List<Integer> places, TableId table, List<String> columns) {}

  /** Returns null if the target no longer has the table. */
  static @Nullable TableNow read(SavedTable saved, Map<String, String> renamed)
      throws SQLException {
    SavedStore store = saved.store();
    TableDefinition actual = store.catalog().printedDefinition(saved.target());
    if (actual == null) {
      return null;
    }
    List<String> own = store.state().ownColumns(saved.target());
    ColumnMatch match =
        new ColumnMatch(
            saved,
            actual.columns().stream().filter(column -> !own.contains(column.name())).toList(),
            own,
            renamed);
    List<List<Integer>> uniques =
        CreateTableParser.parse(actual).indexes().stream()
            .filter(IndexClause::isUnique)
            .map(IndexClause::columns)
            .filter(parts -> parts.stream().allMatch(part -> part.prefix() == 0))
            .map(parts -> match.placesOf(namesOf(parts)))
            .filter(places -> !places.isEmpty())
            .toList();
    List<Link> parents = new ArrayList<>();
    for (ForeignKey key : actual.foreignKeys()) {
      parents.add(
          new Link(
              match.placesOf(key.columns()), store.sourceOf(key.parent()), key.parentColumns()));
    }
    List<Link> children = new ArrayList<>();
    for (TableId child : store.catalog().children(saved.target())) {
      for (ForeignKey key :
          requireNonNull(store.catalog().printedDefinition(child)).foreignKeys()) {
        if (key.parent().equals(saved.target())) {
          children.add(
              new Link(match.placesOf(key.parentColumns()), store.sourceOf(child), key.columns()));
        }
      }
    }
    parents.removeIf(link -> link.places.isEmpty());
    children.removeIf(link -> link.places.isEmpty());
    return new TableNow(
        saved, match, match.placesOf(namesOf(actual.key())), uniques, parents, children);
  }

  private static List<String> namesOf(List<KeyPart> parts) {
    return parts.stream().map(KeyPart::column).toList();
  }

  TableId source() {
    return saved.source();
  }

  List<ColumnMatch.Match> columns() {
    return match.matches();
  }

  List<String> namesAt(List<Integer> places) {
    return places.stream().map(place -> columns().get(place).name()).toList();
  }

  /** The places of the columns that a statement can assign. */
  List<Integer> written() {
    return IntStream.range(0, columns().size())
        .filter(place -> !columns().get(place).generated())
        .boxed()
        .toList();
  }

  /** The expression that {@link SavedRow#replacedBy} is a value of. */
  String hash() {
    return HashSql.of(match.layout(ColumnMatch.Match::name).project(written()));
  }

  /** The saved row for a message, by its key if it has one. */
  String describe(SavedRow row) {
    Layout layout = new Layout(source(), match.layout(ColumnMatch.Match::name).columns(), key);
    return "saved row %d, %s of %s".formatted(row.id(), layout.describeRow(row.values()), source());
  }

  void read(Consumer<SavedRow> rows) throws SQLException {
    Layout layout = match.layout(ColumnMatch.Match::saved);
    saved.store().readPreferred(saved, layout, layout.project(key).names(), rows);
  }
}
