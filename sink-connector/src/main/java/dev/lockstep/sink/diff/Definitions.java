package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.ArrayList;
import java.util.List;

/** Adapts a source's table definitions to a target. */
public final class Definitions {
  private Definitions() {}

  /** The definition under the target's names, those of its parents included. */
  public static TableDefinition renamed(TableDefinition definition, DatabaseRename rename) {
    CreateTable table = CreateTableParser.parse(definition).renamed(rename);
    return table.definitionWith(definition.columns());
  }

  /** The definition without the non-unique indexes on columns that nothing else depends on. */
  public static TableDefinition withoutPlainIndexes(TableDefinition definition) {
    CreateTable table = CreateTableParser.parse(definition);
    List<String> counters =
        definition.columns().stream()
            .filter(ColumnDefinition::autoIncrement)
            .map(ColumnDefinition::name)
            .toList();
    List<IndexClause> needed =
        table.indexes().stream()
            .filter(
                index ->
                    !index.clause().at(0, "KEY")
                        || index.columns().isEmpty()
                        || index
                            .columns()
                            .get(0)
                            .column()
                            .equalsIgnoreCase(String.join("", counters)))
            .toList();
    if (needed.size() == table.indexes().size() || !table.foreignKeys().isEmpty()) {
      return definition;
    }
    return table.with(table.columns(), needed, table.checks()).definitionWith(definition.columns());
  }

  /**
   * The definition to create while indexes are deferred. A plain index is created at once if one
   * that cannot be deferred follows it, so that the indexes end up in the source's order.
   */
  public static TableDefinition withoutLastPlainIndexes(TableDefinition definition) {
    List<String> deferred = new ArrayList<>();
    List<String> plain = extraIndexes(withoutPlainIndexes(definition), definition);
    for (IndexClause index : CreateTableParser.parse(definition).indexes()) {
      if (plain.contains(index.name())) {
        deferred.add(index.name());
      } else if (!index.isFullText()) {
        deferred.clear();
      }
    }
    return withoutIndexes(definition, deferred);
  }

  public static TableDefinition withoutIndexes(TableDefinition definition, List<String> names) {
    if (names.isEmpty()) {
      return definition;
    }
    CreateTable table = CreateTableParser.parse(definition);
    return table
        .withKeys(
            table.indexes().stream().filter(index -> !names.contains(index.name())).toList(),
            table.foreignKeys())
        .definitionWith(definition.columns());
  }

  /** The definition without these columns, and without the non-unique indexes on them. */
  public static TableDefinition withoutColumns(TableDefinition definition, List<String> names) {
    if (names.isEmpty()) {
      return definition;
    }
    CreateTable table = CreateTableParser.parse(definition);
    return table
        .with(
            table.columns().stream().filter(column -> !names.contains(column.name())).toList(),
            table.indexes().stream()
                .filter(index -> index.isUnique() || names.stream().noneMatch(index::mentions))
                .toList(),
            table.checks())
        .definitionWith(
            definition.columns().stream()
                .filter(column -> !names.contains(column.name()))
                .toList());
  }

  /**
   * The columns of {@code actual} that {@code wanted} lacks and that need no value from the sink.
   * In a table without a key only generated ones count, since an update rewrites the whole row.
   */
  public static List<String> optionalExtraColumns(TableDefinition wanted, TableDefinition actual) {
    if (wanted.columnNames().containsAll(actual.columnNames())) {
      return List.of();
    }
    return CreateTableParser.parse(actual).columns().stream()
        .filter(column -> wanted.columnNames().stream().noneMatch(column.name()::equalsIgnoreCase))
        .filter(
            column ->
                column.has(ColumnClause.GENERATED)
                    || (!wanted.key().isEmpty()
                        && !column.has(ColumnClause.AUTO_INCREMENT)
                        && (!column.has(ColumnClause.NOT_NULL)
                            || column.has(ColumnClause.DEFAULT))))
        .map(ColumnClause::name)
        .toList();
  }

  /**
   * The virtual columns that can be dropped and added again without a look at the rows: the last
   * ones, if nothing else needs them.
   */
  public static List<String> droppableVirtualColumns(TableDefinition definition) {
    CreateTable table = CreateTableParser.parse(definition);
    List<TokenSpan> users = new ArrayList<>(List.of(table.partitioning()));
    table.indexes().forEach(index -> users.addAll(index.parts()));
    table.checks().forEach(check -> users.add(check.condition()));
    table.columns().stream()
        .filter(column -> !column.isVirtual())
        .forEach(column -> users.addAll(column.attributes().values()));
    List<String> last = new ArrayList<>();
    for (ColumnClause column : table.columns()) {
      if (column.isVirtual()) {
        last.add(column.name());
        if (users.stream().anyMatch(user -> user.usesColumn(column.name()))) {
          last.clear();
        }
      }
    }
    return last;
  }

  public static boolean haveSameOptions(TableDefinition a, TableDefinition b) {
    return CreateTableParser.parse(withoutEncryption(a))
        .options()
        .equals(CreateTableParser.parse(withoutEncryption(b)).options());
  }

  public static boolean isEncrypted(TableDefinition definition) {
    return CreateTableParser.parse(definition).options().contains(CreateTable.ENCRYPTED);
  }

  public static TableDefinition withoutEncryption(TableDefinition definition) {
    CreateTable table = CreateTableParser.parse(definition);
    return table
        .withOptions(
            table.options().stream()
                .filter(option -> !option.equals(CreateTable.ENCRYPTED))
                .toList())
        .definitionWith(definition.columns());
  }

  /** The indexes of {@code actual} whose names {@code wanted} lacks. */
  public static List<String> extraIndexes(TableDefinition wanted, TableDefinition actual) {
    CreateTable source = CreateTableParser.parse(wanted);
    return CreateTableParser.parse(actual).indexes().stream()
        .filter(index -> IndexDiff.named(source, index) == null)
        .map(IndexClause::name)
        .toList();
  }
}
