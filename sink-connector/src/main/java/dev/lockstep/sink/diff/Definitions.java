package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.ArrayList;
import java.util.List;

/** Adapts a source's table definitions to a target. */
public final class Definitions {
  private Definitions() {}

  /** The definition under the target's names, those of its parents included. */
  public static TableDefinition renamed(TableDefinition definition, RenameRules rename) {
    return CreateTableParser.parse(definition).renamed(rename).definitionWith(definition.columns());
  }

  /**
   * The indexes that can be built after a copy: the non-unique ones on columns, unless
   * AUTO_INCREMENT or a foreign key may depend on them.
   */
  public static List<String> plainIndexes(TableDefinition definition) {
    CreateTable table = CreateTableParser.parse(definition);
    List<String> counters =
        definition.columns().stream()
            .filter(ColumnDefinition::autoIncrement)
            .map(ColumnDefinition::name)
            .toList();
    return table.indexes().stream()
        .filter(index -> index.clause().at(0, "KEY"))
        .filter(index -> table.foreignKeys().stream().noneMatch(key -> key.isServedBy(index)))
        .filter(index -> !index.columns().isEmpty())
        .filter(
            index -> counters.stream().noneMatch(index.columns().get(0).column()::equalsIgnoreCase))
        .map(IndexClause::name)
        .toList();
  }

  public static TableDefinition withoutPlainIndexes(TableDefinition definition) {
    return withoutIndexes(definition, plainIndexes(definition));
  }

  /** The definition to create while indexes are deferred. */
  public static TableDefinition withoutLastPlainIndexes(TableDefinition definition) {
    return withoutIndexes(
        definition, lastPlainIndexes(definition).stream().map(IndexClause::name).toList());
  }

  /**
   * The indexes to defer. A plain index is created at once if one that cannot be deferred follows
   * it, so that the indexes end up in the source's order.
   */
  public static List<IndexClause> lastPlainIndexes(TableDefinition definition) {
    List<IndexClause> deferred = new ArrayList<>();
    List<String> plain = plainIndexes(definition);
    for (IndexClause index : CreateTableParser.parse(definition).indexes()) {
      if (plain.contains(index.name())) {
        deferred.add(index);
      } else if (!index.isFullText()) {
        deferred.clear();
      }
    }
    return deferred;
  }

  public static TableDefinition withoutIndexes(TableDefinition definition, List<String> names) {
    if (names.isEmpty()) {
      return definition;
    }
    CreateTable table = CreateTableParser.parse(definition);
    List<IndexClause> kept = new ArrayList<>(table.indexes());
    kept.removeIf(index -> names.contains(index.name()));
    return table.withKeys(kept, table.foreignKeys()).definitionWith(definition.columns());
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
    return plainOptions(CreateTableParser.parse(a))
        .equals(plainOptions(CreateTableParser.parse(b)));
  }

  /** The table's options other than its encryption. */
  static List<String> plainOptions(CreateTable table) {
    return table.options().stream()
        .filter(option -> !option.equals(CreateTable.ENCRYPTED))
        .toList();
  }

  public static boolean isEncrypted(TableDefinition definition) {
    return CreateTableParser.parse(definition).options().contains(CreateTable.ENCRYPTED);
  }

  public static TableDefinition withoutEncryption(TableDefinition definition) {
    CreateTable table = CreateTableParser.parse(definition);
    return table.withOptions(plainOptions(table)).definitionWith(definition.columns());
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
