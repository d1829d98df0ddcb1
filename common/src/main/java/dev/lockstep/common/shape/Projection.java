package dev.lockstep.common.shape;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.schema.CheckClause;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.ForeignKeyClause;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table's definition without its excluded columns, and without the indexes and constraints that
 * need them.
 */
public final class Projection {
  private final TableDefinition definition;
  private final CreateTable table;
  private final ColumnFilter filter;
  private final @Nullable Condition rows;
  private final List<String> excluded;

  private Projection(TableDefinition definition, ColumnFilter filter, @Nullable Condition rows) {
    this.definition = definition;
    this.table = CreateTableParser.parse(definition);
    this.filter = filter;
    this.rows = rows;
    this.excluded = filter.among(definition.id(), definition.columnNames());
  }

  /**
   * Throws {@link TableRefusal} if the table cannot be kept exact without those columns, or by that
   * row filter.
   */
  public static TableDefinition of(
      TableDefinition definition, ColumnFilter filter, @Nullable Condition rows) {
    return filter.isEmpty() && rows == null
        ? definition
        : new Projection(definition, filter, rows).projected();
  }

  private List<ColumnClause> keptColumns() {
    return table.columns().stream().filter(column -> !excluded.contains(column.name())).toList();
  }

  private TableDefinition projected() {
    requireExact();
    List<ForeignKeyClause> foreignKeys = new ArrayList<>();
    for (int i = 0; i < table.foreignKeys().size(); i++) {
      if (keeps(definition.foreignKeys().get(i))) {
        foreignKeys.add(table.foreignKeys().get(i));
      }
    }
    if (excluded.isEmpty() && foreignKeys.size() == table.foreignKeys().size()) {
      return definition;
    }
    List<IndexClause> indexes = new ArrayList<>(table.indexes());
    indexes.removeIf(index -> excluded.stream().anyMatch(index::mentions));
    for (ForeignKeyClause key : foreignKeys) {
      if (indexes.stream().noneMatch(key::isServedBy)) {
        indexes.add(
            new IndexClause(
                TokenSpan.of("KEY %s (%s)".formatted(Names.quote(key.name()), key.columns()))));
      }
    }
    List<CheckClause> checks =
        table.checks().stream()
            .filter(check -> excluded.stream().noneMatch(check.condition()::usesColumn))
            .toList();
    return table
        .with(keptColumns(), indexes, checks)
        .withKeys(indexes, foreignKeys)
        .definitionWith(
            definition.columns().stream()
                .filter(column -> !excluded.contains(column.name()))
                .toList());
  }

  private void requireExact() {
    for (ColumnClause column : keptColumns()) {
      for (String other : excluded) {
        if (column.isComputedFrom(other)) {
          throw new TableRefusal(
              "Column %s of %s is computed from %s, which is withheld. Add it to column.exclude.list, or withhold neither."
                  .formatted(Names.quote(column.name()), table.id(), Names.quote(other)));
        }
      }
    }
    for (String column : excluded) {
      if (definition.key().stream().anyMatch(part -> part.column().equalsIgnoreCase(column))) {
        throw needed(table.id(), column, "the table's key identifies its rows by it");
      } else if (table.partitioning().usesColumn(column)) {
        throw needed(table.id(), column, "the table is partitioned by it");
      } else if (keptColumns().isEmpty()) {
        throw needed(table.id(), column, "no other would be left");
      }
    }
    for (ColumnClause column : table.columns()) {
      if (rows != null && rows.mentions(column.name()) && column.isVirtual()) {
        throw new TableRefusal(
            "The row.filter of %s names %s, a virtual column. Use the columns that it is computed from."
                .formatted(table.id(), Names.quote(column.name())));
      } else if (rows != null
          && rows.tests(column.name(), Condition.Operator.IS_NULL)
          && column.has(ColumnClause.NOT_NULL)
          && column.type().isAny(0, "DATE", "DATETIME")) {
        throw new TableRefusal(
            "The row.filter of %s tests %s with IS NULL, though the column is NOT NULL. MySQL takes that for the zero date. Write = '0000-00-00' if you mean it."
                .formatted(table.id(), Names.quote(column.name())));
      }
    }
  }

  /**
   * A key that has lost a column can go, unless it deletes rows or changes a column that matters.
   */
  private boolean keeps(ForeignKey key) {
    List<String> own = filter.among(table.id(), key.columns());
    List<String> parents = filter.among(key.parent(), key.parentColumns());
    if (own.isEmpty() && parents.isEmpty()) {
      return true;
    }
    boolean changesWhatMatters =
        own.size() < key.columns().size()
            || (rows != null && own.stream().anyMatch(rows::mentions));
    if (key.onDelete() == ForeignKey.Action.CASCADE || (key.cascades() && changesWhatMatters)) {
      String why =
          "foreign key %s of %s cascades by it".formatted(Names.quote(key.name()), table.id());
      throw own.isEmpty()
          ? needed(key.parent(), parents.get(0), why)
          : needed(table.id(), own.get(0), why);
    }
    return false;
  }

  public static TableRefusal needed(TableId table, String column, String why) {
    return new TableRefusal(
        "Column %s of %s cannot be excluded, since %s. Change column.exclude.list or column.include.list so that it is taken, or exclude the table."
            .formatted(Names.quote(column), table, why));
  }
}
