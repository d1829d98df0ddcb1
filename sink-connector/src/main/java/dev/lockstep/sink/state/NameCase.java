package dev.lockstep.sink.state;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;

/** Which names of tables a target takes for the same, by its {@code lower_case_table_names}. */
public record NameCase(boolean ignored) {
  public static NameCase of(Connection connection) throws SQLException {
    return new NameCase(!"0".equals(Queries.string(connection, "SELECT @@lower_case_table_names")));
  }

  public String fold(String name) {
    return ignored ? name.toLowerCase(Locale.ROOT) : name;
  }

  public TableId fold(TableId table) {
    return new TableId(fold(table.database()), fold(table.name()));
  }
}
