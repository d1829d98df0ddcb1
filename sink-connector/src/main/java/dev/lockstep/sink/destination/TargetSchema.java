package dev.lockstep.sink.destination;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.state.Committer;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A target's table definitions. DDL commits by itself, so no rows may be uncommitted when it runs.
 */
public interface TargetSchema {
  String serverUuid();

  NameCase nameCase();

  /** The default collation of each database that the account is shown. */
  Map<String, String> databaseCollations();

  /** Creates the database with this default collation, or alters it to have that. */
  void defineDatabase(String database, String collation) throws DdlFailed;

  List<TableId> tables(String database);

  /** The server's variables that demand a primary key of every table, and are on. */
  List<String> keyRules();

  /** Returns null if there is no such table. */
  @Nullable TableDefinition definition(TableId table);

  List<String> triggers(TableId table);

  /** Every table on the server that has a trigger. */
  List<TableId> tablesWithTriggers();

  /**
   * A scheduled event.
   *
   * @param body null if the sink's account may not read it
   * @param enabled whether it is known to be scheduled
   * @param rowsWritten by all of its runs since the server started
   */
  record Event(TableId id, @Nullable String body, boolean enabled, long rowsWritten) {}

  /** The server's events, as far as the account can see them. */
  List<Event> events();

  boolean hasRows(TableId table);

  /** Whether AUTO_INCREMENT on the column would give some row a new number. */
  boolean hasNullOrZero(TableId table, String column);

  /** The tables whose foreign keys refer to this one. */
  List<TableId> children(TableId table);

  /** The checks and foreign keys of all tables in the database. */
  List<ConstraintNames.Held> constraints(String database);

  /** The next id that the table would issue; null if it has no AUTO_INCREMENT column. */
  @Nullable BigInteger autoIncrement(TableDefinition table);

  /** Refuses tables that the account may not create, write and drop. */
  void requireGrants(Collection<TableId> tables);

  /** Refuses a target known to have no keyring, unless {@code allow.unencrypted} is set. */
  void requireKeyring(TableId table);

  void create(TableDefinition table, @Nullable BigInteger autoIncrement) throws DdlFailed;

  /** The arguments of {@link #create}. */
  record NewTable(TableDefinition definition, @Nullable BigInteger autoIncrement) {}

  /**
   * Creates tables side by side, and returns those that it has created. It leaves out any that the
   * target rejects, and all if further connections are not free or not worth opening.
   *
   * @param fence called once the sessions are open, to show that this task is not fenced
   */
  Set<TableId> createSideBySide(List<NewTable> tables, Committer fence) throws InterruptedException;

  /**
   * Fails if {@link #create} would fail once the old table is dropped. It changes nothing.
   *
   * @param changing the table itself, and the others that are about to be altered or dropped
   */
  void tryCreating(TableDefinition table, Set<TableId> changing) throws DdlFailed;

  /** Runs one ALTER TABLE with these clauses, which must keep all stored values as they are. */
  void alter(TableDefinition table, List<String> clauses) throws DdlFailed;

  void dropIfExists(TableId table);

  void encrypt(TableDefinition table);

  /** Returns false if a transaction on the target has the table open. */
  boolean setAutoIncrement(TableDefinition table, BigInteger next);

  void addMissingIndexes(TableDefinition wanted);

  /**
   * Opens the connection for {@link #beginMissingIndexes}, and returns false if none is free. The
   * caller must commit before it uses the connection, to show that this task is not fenced.
   */
  boolean openIndexConnection();

  /**
   * Begins {@link #addMissingIndexes} on that connection, while rows are written. Other DDL on the
   * table waits for it.
   */
  Future<?> beginMissingIndexes(TableDefinition wanted);

  /**
   * A hash of what the statement changes. Comparing it before and after shows whether the statement
   * ran.
   */
  String fingerprint(TableDdl ddl, RenameRules rename);

  /**
   * Runs a statement of the source in a session of its own, which a task that takes the target over
   * kills. Returns false if the target cannot encrypt the table and {@code allow.unencrypted} is
   * set.
   *
   * @param fence called once the session is open, to show that this task is not fenced
   */
  boolean replay(Message.Ddl message, TableDdl ddl, RenameRules rename, Committer fence)
      throws DdlFailed, InterruptedException;

  /** The target has rejected a statement, for a reason that is not transient. */
  final class DdlFailed extends Exception {
    private static final long serialVersionUID = 1L;

    /** What stood in the statement's way. */
    public enum Obstacle {
      /** An index, a constraint, an engine or a row format that is not as on the source. */
      DEFINITION,
      /** Rows that break a key, a check or a type. */
      ROWS,
      OTHER
    }

    private final Obstacle obstacle;

    /** {@code error} holds no row value. */
    public DdlFailed(Obstacle obstacle, String error) {
      super(error);
      this.obstacle = obstacle;
    }

    public Obstacle obstacle() {
      return obstacle;
    }
  }
}
