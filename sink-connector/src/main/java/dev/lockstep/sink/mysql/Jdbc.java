package dev.lockstep.sink.mysql;

import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.mysql.write.TableErrors;
import java.sql.SQLException;

/** Turns JDBC's checked exception into the one that a {@link Destination} throws. */
final class Jdbc {
  private Jdbc() {}

  interface Query<T> {
    T get() throws SQLException;
  }

  interface Command {
    void run() throws SQLException;
  }

  static <T> T get(Query<T> query) {
    try {
      return query.get();
    } catch (SQLException e) {
      throw new DestinationException(e);
    }
  }

  static void run(Command command) {
    try {
      command.run();
    } catch (SQLException e) {
      throw new DestinationException(e);
    }
  }

  static <T> T on(TableId table, Query<T> query) {
    try {
      return query.get();
    } catch (SQLException e) {
      throw TableErrors.on(table, e);
    }
  }
}
