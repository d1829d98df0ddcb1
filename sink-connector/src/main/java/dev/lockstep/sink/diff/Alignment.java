package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.ForeignKeyClause;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Alters a table until its indexes, foreign keys, options and comments are exactly the source's.
 * Any that differs can make a later statement fail or do something else. Both definitions bear the
 * target's names.
 */
public final class Alignment {
  private static final String COMMENT = "COMMENT";

  private final CreateTable wanted;
  private final List<String> ownerIndexes;
  private final @Nullable CreateTable before;

  /**
   * @param ownerIndexes the indexes that the target's owner has added, which stay
   * @param before the definition of an earlier table of this name. The options and comments that
   *     the target still has of it are replaced; with null, all stay.
   */
  public Alignment(
      TableDefinition wanted, List<String> ownerIndexes, @Nullable TableDefinition before) {
    this.wanted = CreateTableParser.parse(wanted);
    this.ownerIndexes = ownerIndexes;
    this.before = before == null ? null : CreateTableParser.parse(before);
  }

  public List<String> ownerIndexes() {
    return ownerIndexes;
  }

  /**
   * Whether the table differs only in what this alignment alters.
   *
   * @param keepsRows whether the rows are to stay as they are, which they cannot if other cascades
   *     have acted on them
   */
  public boolean suffices(TableDefinition actual, boolean keepsRows) {
    CreateTable table = CreateTableParser.parse(actual);
    return table.key().map(IndexClause::shape).equals(wanted.key().map(IndexClause::shape))
        && (!keepsRows || foreignKeyShapes(table).equals(foreignKeyShapes(wanted)))
        && SchemaDiff.between(wanted, table.withKeys(wanted.indexes(), wanted.foreignKeys()))
            .isEmpty();
  }

  private static Set<List<Object>> foreignKeyShapes(CreateTable table) {
    return table.foreignKeys().stream().map(ForeignKeyClause::shape).collect(Collectors.toSet());
  }

  /** Whether an index of the owner's has the name of another of the source's. */
  public boolean clashesWithOwner(TableDefinition actual) {
    return CreateTableParser.parse(actual).indexes().stream()
        .filter(index -> ownerIndexes.contains(index.name()))
        .anyMatch(
            index ->
                wanted.indexes().stream()
                    .anyMatch(
                        other ->
                            other.name().equalsIgnoreCase(index.name())
                                && !IndexAlignment.isSame(index, other)));
  }

  /**
   * The clauses of the next ALTER TABLE; none if the table is aligned. It takes several, since
   * MySQL cannot drop and add one name at once, and renames and replaces indexes as foreign keys
   * come.
   */
  public List<String> next(TableDefinition actual) {
    CreateTable table = CreateTableParser.parse(actual);
    List<String> clauses = new ArrayList<>();
    lacking(table, wanted)
        .forEach(key -> clauses.add("DROP FOREIGN KEY " + Names.quote(key.name())));
    if (clauses.isEmpty()) {
      clauses.addAll(IndexAlignment.next(wanted, table, ownerIndexes));
      clauses.addAll(options(table));
    }
    if (clauses.isEmpty()) {
      lacking(wanted, table).forEach(key -> clauses.add("ADD " + key.sql(null)));
    }
    return clauses.isEmpty() ? columnComments(table) : clauses;
  }

  /** The foreign keys of {@code table} that {@code other} lacks, or has under another name. */
  private static List<ForeignKeyClause> lacking(CreateTable table, CreateTable other) {
    return table.foreignKeys().stream()
        .filter(
            key ->
                other.foreignKeys().stream()
                    .noneMatch(
                        each ->
                            each.name().equalsIgnoreCase(key.name())
                                && each.shape().equals(key.shape())))
        .toList();
  }

  private List<String> options(CreateTable actual) {
    if (before == null) {
      return List.of();
    }
    Map<String, String> want = optionsOf(wanted);
    Map<String, String> have = optionsOf(actual);
    Map<String, String> had = optionsOf(before);
    List<String> clauses = new ArrayList<>();
    for (String name :
        new TreeSet<>(Stream.concat(want.keySet().stream(), have.keySet().stream()).toList())) {
      if (Objects.equals(have.get(name), had.get(name))
          && !Objects.equals(have.get(name), want.get(name))) {
        clauses.add(want.getOrDefault(name, name + "=" + unset(name)));
      }
    }
    return clauses;
  }

  private static Map<String, String> optionsOf(CreateTable table) {
    return table.options().stream()
        .filter(option -> !option.equals(CreateTable.ENCRYPTED))
        .collect(
            Collectors.toMap(
                option -> TokenSpan.of(option).keyword(0),
                option -> option,
                (first, last) -> last));
  }

  private static String unset(String option) {
    return option.equals(COMMENT)
        ? "''"
        : option.equals("ROW_FORMAT") || option.startsWith("STATS_") ? "DEFAULT" : "0";
  }

  private List<String> columnComments(CreateTable actual) {
    if (before == null) {
      return List.of();
    }
    CreateTable earlier = before;
    return wanted.columns().stream()
        .filter(
            column -> {
              String have = commentOf(actual, column);
              return have.equals(commentOf(earlier, column))
                  && !have.equals(commentOf(wanted, column));
            })
        .map(column -> "MODIFY " + column.sql(false))
        .toList();
  }

  private static String commentOf(CreateTable table, ColumnClause column) {
    return table
        .column(column.name())
        .map(found -> found.attributes().get(COMMENT))
        .map(TokenSpan::toString)
        .orElse("");
  }
}
