package dev.lockstep.common.table;

import dev.lockstep.common.value.ColumnDefinition;
import java.util.List;

/**
 * A table as its server describes it. It travels in the stream and is stored on targets as JSON, so
 * its components' names are part of the format.
 *
 * @param create the statement that makes the table, without its AUTO_INCREMENT counter
 * @param key the primary key, else a unique key over NOT NULL columns, else empty
 * @param otherUniqueKeys whether there is a unique key besides {@code key}
 */
public record TableDefinition(
    TableId id,
    String create,
    String engine,
    List<ColumnDefinition> columns,
    List<KeyPart> key,
    boolean otherUniqueKeys,
    List<ForeignKey> foreignKeys) {

  public List<String> columnNames() {
    return columns.stream().map(ColumnDefinition::name).toList();
  }
}
