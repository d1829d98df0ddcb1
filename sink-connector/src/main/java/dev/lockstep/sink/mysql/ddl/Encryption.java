package dev.lockstep.sink.mysql.ddl;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.diff.Definitions;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a table encrypted at rest where the source's is, or stops unless the user has waived that.
 */
public final class Encryption {
  private static final Logger LOG = LoggerFactory.getLogger(Encryption.class);

  private static final Set<Integer> CANNOT_ENCRYPT =
      Set.of(
          MysqlErrorNumbers.ER_CANNOT_FIND_KEY_IN_KEYRING,
          MysqlErrorNumbers.ER_TABLESPACE_CANNOT_ENCRYPT,
          MysqlErrorNumbers.ER_INVALID_ENCRYPTION_REQUEST,
          MysqlErrorNumbers.ER_CANNOT_SET_TABLE_ENCRYPTION);

  private static final String KEYRINGS =
      """
      SELECT 1 FROM information_schema.PLUGINS WHERE PLUGIN_TYPE = 'KEYRING'
      UNION ALL SELECT 1 FROM performance_schema.keyring_component_status
      UNION ALL SELECT 1 FROM DUAL WHERE NOT @@performance_schema
      """;

  private final Connection connection;
  private final boolean waived;

  public Encryption(Connection connection, boolean waived) {
    this.connection = connection;
    this.waived = waived;
  }

  /** Refuses a target known to have no keyring, before anything is dropped or created. */
  public void requireKeyring(TableId table) throws SQLException {
    try {
      if (!waived && Queries.string(connection, KEYRINGS) == null) {
        throw refusal(table, "it has no keyring");
      }
    } catch (SQLException e) {
      // If the keyring tables cannot be read, a missing keyring fails the DDL itself.
      if (Failures.isTransient(e)) {
        throw e;
      }
    }
  }

  public void create(TableDefinition table, @Nullable BigInteger autoIncrement)
      throws SQLException {
    try {
      TableDdlStatements.create(connection, table, autoIncrement);
    } catch (SQLException e) {
      if (!Definitions.isEncrypted(table) || !isWaived(table.id(), e)) {
        throw e;
      }
      TableDdlStatements.create(connection, Definitions.withoutEncryption(table), autoIncrement);
    }
  }

  /**
   * For a table that was adopted, or made by a statement that left encryption to its database's
   * default.
   */
  public void encrypt(TableDefinition table) throws SQLException {
    try {
      LOG.info("Encrypting {}, as the source's table is", table.id());
      TableDdlStatements.alter(connection, table, CreateTable.ENCRYPTED);
    } catch (SQLException e) {
      if (!isWaived(table.id(), e)) {
        throw e;
      }
    }
  }

  /**
   * False if the failure is not about encryption. Throws if it is, and the user has not waived
   * that.
   */
  public boolean isWaived(TableId table, SQLException failure) {
    if (!CANNOT_ENCRYPT.contains(failure.getErrorCode())) {
      return false;
    } else if (!waived) {
      throw refusal(table, Failures.describe(failure));
    }
    LOG.warn(
        "{} is encrypted on the source and not on the target, as allow.unencrypted permits", table);
    return true;
  }

  private static Refusal refusal(TableId table, String why) {
    return new Refusal(
        "The source's table has ENCRYPTION='Y', and the target cannot encrypt %s (%s). Load a keyring on the target (with table_encryption_privilege_check=ON, also grant TABLE_ENCRYPTION_ADMIN) and restart the task. To accept rows that lie readable on the target's disk, set allow.unencrypted=true."
            .formatted(table, why));
  }
}
