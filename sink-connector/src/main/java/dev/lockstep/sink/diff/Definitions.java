package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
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
    List<IndexClause> expected = CreateTableParser.parse(wanted).indexes();
    return CreateTableParser.parse(actual).indexes().stream()
        .map(IndexClause::name)
        .filter(name -> expected.stream().noneMatch(index -> index.name().equalsIgnoreCase(name)))
        .toList();
  }
}
