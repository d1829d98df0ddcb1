package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Raises target tables' AUTO_INCREMENT counters to the source's, which rollbacks, ignored inserts
 * and deleted rows leave above every id in the table.
 */
public final class AutoIncrements {
  private static final Logger LOG = LoggerFactory.getLogger(AutoIncrements.class);
  private static final Duration RETRY = Duration.ofSeconds(10);

  private final Connection connection;
  private final Catalog catalog;
  private final TargetTables replicas;

  /** By the source's names. */
  private final Map<TableId, BigInteger> wanted = new HashMap<>();

  private Instant notBefore = Instant.MIN;

  public AutoIncrements(Connection connection, TargetTables replicas) {
    this.connection = connection;
    this.catalog = new Catalog(connection);
    this.replicas = replicas;
  }

  /** Notes the source's counter, if the view gives it. */
  public void note(Message.Chunk chunk) throws SQLException {
    BigInteger next = chunk.autoIncrement();
    if (next != null && trailing(chunk.table(), next) != null) {
      wanted.put(chunk.table(), next);
    }
  }

  /** Whether {@link #raise} has anything to do now. */
  public boolean due() {
    return !wanted.isEmpty() && Instant.now().isAfter(notBefore);
  }

  /** Like all DDL this commits, so nothing may be written and uncommitted. */
  public void raise() throws SQLException {
    for (TableId source : List.copyOf(wanted.keySet())) {
      BigInteger next = requireNonNull(wanted.get(source));
      TableDefinition table = trailing(source, next);
      try {
        if (table != null) {
          Definitions.setAutoIncrement(connection, table, next);
        }
        wanted.remove(source);
      } catch (SQLException e) {
        if (e.getErrorCode() != MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT) {
          throw e;
        }
        LOG.warn(
            "The AUTO_INCREMENT counter of the copy of {} stays below the source's while a"
                + " transaction on the target has the table open",
            source);
        notBefore = Instant.now().plus(RETRY);
      }
    }
  }

  /** The target's table, if its counter is below {@code next}. */
  private @Nullable TableDefinition trailing(TableId source, BigInteger next) throws SQLException {
    TargetTable replica = replicas.of(source);
    TableDefinition table = replica == null || !replica.following() ? null : replica.definition();
    BigInteger current = table == null ? null : catalog.autoIncrement(table);
    return current != null && current.compareTo(next) < 0 ? table : null;
  }
}
