package dev.lockstep.common.schema;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table's clauses, without what belongs to one server: counter, tablespace, paths.
 *
 * @param options the table options besides engine and collation; none of them counts in a diff
 * @param partitioning empty for a table without partitions
 */
public record CreateTable(
    TableId id,
    List<ColumnClause> columns,
    List<IndexClause> indexes,
    List<ForeignKeyClause> foreignKeys,
    List<CheckClause> checks,
    String engine,
    @Nullable Collation collation,
    List<String> options,
    TokenSpan partitioning) {

  public static final String ENCRYPTED = "ENCRYPTION='Y'";

  public CreateTable renamed(RenameRules rename) {
    TableId target = rename.apply(id);
    return new CreateTable(
        target,
        columns,
        indexes,
        foreignKeys.stream()
            .map(key -> key.renamed(rename).named(Names.respelled(key.name(), id, target)))
            .toList(),
        checks.stream()
            .map(check -> check.named(Names.respelled(check.name(), id, target)))
            .toList(),
        engine,
        collation,
        options,
        partitioning);
  }

  public CreateTable with(
      List<ColumnClause> columns, List<IndexClause> indexes, List<CheckClause> checks) {
    return new CreateTable(
        id, columns, indexes, foreignKeys, checks, engine, collation, options, partitioning);
  }

  public CreateTable withKeys(List<IndexClause> indexes, List<ForeignKeyClause> foreignKeys) {
    return new CreateTable(
        id, columns, indexes, foreignKeys, checks, engine, collation, options, partitioning);
  }

  public CreateTable withOptions(List<String> options) {
    return new CreateTable(
        id, columns, indexes, foreignKeys, checks, engine, collation, options, partitioning);
  }

  public Optional<ColumnClause> column(String name) {
    return columns.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst();
  }

  /** The server lists first the index that it clusters by and that the binlog calls primary. */
  public Optional<IndexClause> key() {
    return indexes.stream().filter(index -> index.isPrimary() || identifiesRows(index)).findFirst();
  }

  public boolean identifiesRows(IndexClause index) {
    List<KeyPart> parts = index.columns();
    return index.isUnique() && !parts.isEmpty() && parts.stream().allMatch(this::isWholeAndPresent);
  }

  private boolean isWholeAndPresent(KeyPart part) {
    return part.prefix() == 0
        && column(part.column())
            .filter(column -> column.has(ColumnClause.NOT_NULL) && !column.isVirtual())
            .isPresent();
  }

  /**
   * Takes the columns as the server printed them: a definition must keep those types, while this
   * statement spells some labels in hexadecimal.
   */
  public TableDefinition definitionWith(List<ColumnDefinition> printed) {
    Optional<IndexClause> key = key();
    return new TableDefinition(
        id,
        sql(false),
        engine,
        printed,
        key.map(IndexClause::columns).orElse(List.of()),
        indexes.stream().filter(IndexClause::isUnique).count() > (key.isPresent() ? 1 : 0),
        foreignKeys.stream().map(ForeignKeyClause::definition).toList());
  }

  /** The statement; unless {@code qualified}, it does not name the table's own database. */
  public String sql(boolean qualified) {
    return sql(
        qualified,
        Stream.concat(
                indexes.stream().map(IndexClause::toString),
                foreignKeys.stream().map(key -> key.sql(qualified ? null : id.database())))
            .toList());
  }

  /** With these clauses in place of its indexes and foreign keys. */
  public String sql(boolean qualified, List<String> keys) {
    List<String> clauses = new ArrayList<>();
    columns.forEach(column -> clauses.add(column.sql(false)));
    clauses.addAll(keys);
    checks.forEach(check -> clauses.add(check.toString()));
    StringJoiner sql = new StringJoiner(" ");
    sql.add("CREATE TABLE").add(qualified ? id.toString() : Names.quote(id.name()));
    sql.add("(\n  " + String.join(",\n  ", clauses) + "\n)").add("ENGINE=" + engine);
    if (collation != null) {
      sql.add(defaultCollation(collation));
    }
    options.forEach(sql::add);
    return partitioning.size() == 0 ? sql.toString() : sql + "\n" + partitioning;
  }

  public static String defaultCollation(Collation collation) {
    return "DEFAULT CHARSET=" + collation.charset() + " COLLATE=" + collation;
  }

  public boolean hasPrimaryKey() {
    return indexes.stream().anyMatch(IndexClause::isPrimary);
  }

  /**
   * The place of the first index that starts with the column and that a foreign key can refer to.
   */
  int firstIndexOn(String column) {
    return IntStream.range(0, indexes.size())
        .filter(i -> indexes.get(i).startsWith(column))
        .findFirst()
        .orElse(Integer.MAX_VALUE);
  }
}
