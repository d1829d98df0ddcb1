package dev.lockstep.common.mysql;

import com.mysql.cj.NativeSession;
import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.RuntimeProperty;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.JdbcStatement;
import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.UUID;

/**
 * Runs {@code LOAD DATA LOCAL} from memory. A hostile server can answer any statement by asking the
 * client for a file, so no connection may have a file to give. The driver's only directory for such
 * files does not exist, and during a load it answers every request from the same in-memory stream.
 */
public final class LocalInfile {
  private LocalInfile() {}

  static void configure(Properties driver) {
    driver.setProperty("allowLoadLocalInfile", "false");
    driver.setProperty("allowLoadLocalInfileInPath", "/nonexistent-" + UUID.randomUUID());
  }

  /** Runs the statement on these bytes, and returns how many warnings and notes it raised. */
  public static int load(Connection connection, String sql, byte[] content) throws SQLException {
    JdbcConnection driver = connection.unwrap(JdbcConnection.class);
    RuntimeProperty<Boolean> allowed =
        driver.getPropertySet().getBooleanProperty(PropertyKey.allowLoadLocalInfile);
    try (Statement statement = connection.createStatement()) {
      JdbcStatement loading = statement.unwrap(JdbcStatement.class);
      statement.setEscapeProcessing(false);
      loading.setLocalInfileInputStream(new ByteArrayInputStream(content));
      allowed.setValue(true);
      try {
        statement.executeLargeUpdate(sql);
      } finally {
        allowed.setValue(false);
        loading.setLocalInfileInputStream(null);
      }
      return ((NativeSession) driver.getSession()).getProtocol().getWarningCount();
    }
  }
}
