package dev.lockstep.admin.objects;

import dev.lockstep.admin.accounts.RoutineGrants;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.ddl.ClientCharset;
import dev.lockstep.common.mysql.Deadlocks;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads and changes one server's stored objects, on an admin's session. A statement that locks an
 * object is repeated after a {@linkplain Deadlocks deadlock}.
 */
public record ServerObjects(Connection connection) {
  private static final Set<Integer> NO_SUCH_OBJECT = Set.of(1146, 1305, 1360, 1539);
  private static final List<String> LISTS =
      List.of(
          "SELECT ROUTINE_TYPE, ROUTINE_NAME, '', IF(SECURITY_TYPE = 'DEFINER', DEFINER, NULL),"
              + " FALSE FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? ORDER BY 1, 2",
          "SELECT 'VIEW', TABLE_NAME, '', IF(SECURITY_TYPE = 'DEFINER', DEFINER, NULL), FALSE FROM"
              + " information_schema.VIEWS WHERE TABLE_SCHEMA = ? ORDER BY 2",
          "SELECT 'EVENT', EVENT_NAME, '', DEFINER, STATUS = 'ENABLED' FROM"
              + " information_schema.EVENTS WHERE EVENT_SCHEMA = ? ORDER BY 2",
          "SELECT 'TRIGGER', TRIGGER_NAME, EVENT_OBJECT_TABLE, DEFINER, FALSE FROM"
              + " information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = ? ORDER BY 3, ACTION_ORDER,"
              + " 2");

  private record Listed(
      StoredObject.Kind kind,
      TableId id,
      String table,
      @Nullable String definer,
      boolean enabled) {}

  /** A table's triggers come in the order in which they fire. */
  public List<StoredObject> read(String database) throws SQLException {
    return read(database, (view, why) -> {});
  }

  /** {@code broken} hears of each view that the server refuses to print. */
  List<StoredObject> read(String database, BiConsumer<TableId, Rejection> broken)
      throws SQLException {
    List<Listed> all = list(database);
    if (!all.isEmpty()) {
      // A view's text omits the current database's name, and must be alike on both servers.
      use(database);
    }
    List<StoredObject> objects = new ArrayList<>();
    for (Listed listed : all) {
      String show = "SHOW CREATE " + listed.kind().name() + " " + listed.id();
      try {
        objects.addAll(
            Deadlocks.retryQuery(() -> Queries.list(connection, show, row -> shown(listed, row))));
      } catch (SQLException e) {
        if (listed.kind() != StoredObject.Kind.VIEW) {
          throwUnlessGone(e);
        } else if (list(database).contains(listed)) {
          broken.accept(listed.id(), Rejection.of(e));
        }
      }
    }
    return objects;
  }

  private List<Listed> list(String database) throws SQLException {
    Queries.RowMapper<Listed> mapper =
        row ->
            new Listed(
                StoredObject.Kind.valueOf(row.getString(1)),
                new TableId(database, row.getString(2)),
                row.getString(3),
                row.getString(4),
                row.getBoolean(5));
    List<Listed> all = new ArrayList<>();
    for (String query : LISTS) {
      all.addAll(Deadlocks.retryQuery(() -> Queries.list(connection, query, mapper, database)));
    }
    return all;
  }

  private static StoredObject shown(Listed listed, ResultSet row) throws SQLException {
    boolean view = listed.kind() == StoredObject.Kind.VIEW;
    boolean event = listed.kind() == StoredObject.Kind.EVENT;
    CreateText text =
        new CreateText(
            new String(row.getBytes(view ? 2 : event ? 4 : 3), StandardCharsets.ISO_8859_1),
            row.getString("character_set_client"),
            view ? Endpoint.SQL_MODE : row.getString("sql_mode"));
    String definer = listed.definer();
    return new StoredObject(
        listed.kind(),
        listed.id(),
        listed.table(),
        definer == null ? null : Grants.quoted(definer),
        listed.enabled(),
        event ? text.disabled() : text,
        event ? row.getString("time_zone") : null,
        row.getString("collation_connection"),
        view ? null : row.getString("Database Collation"));
  }

  public Set<String> accounts() throws SQLException {
    return accountsIn("SELECT User, Host FROM mysql.user");
  }

  /** The accounts with SYSTEM_USER, which only another such account may name as a definer. */
  Set<String> systemAccounts() throws SQLException {
    return accountsIn("SELECT USER, HOST FROM mysql.global_grants WHERE PRIV = 'SYSTEM_USER'");
  }

  private Set<String> accountsIn(String query) throws SQLException {
    return new TreeSet<>(
        Queries.list(
            connection, query, row -> Grants.quoted(row.getString(1) + "@" + row.getString(2))));
  }

  /**
   * Creates or replaces the object. An event is created disabled, and a routine keeps its grants.
   */
  public void create(StoredObject object) throws SQLException {
    String database = object.id().database();
    String usual = new Catalog(connection).databaseCollation(database);
    if (usual == null) {
      execute("CREATE DATABASE " + Names.quote(database));
      create(object);
      return;
    }
    // A routine's parameters and variables get the database's default collation of that moment.
    String wanted =
        object.isRoutine() ? Objects.requireNonNullElse(object.databaseCollation(), usual) : usual;
    boolean view = object.kind() == StoredObject.Kind.VIEW;
    RoutineGrants grants = object.isRoutine() ? RoutineGrants.read(connection, object.id()) : null;
    if (!view) {
      drop(object);
    }
    if (!wanted.equals(usual)) {
      collate(database, wanted);
    }
    try {
      asItsCreator(object, database, (view ? object.text().orReplace() : object.text()).raw());
    } finally {
      if (!wanted.equals(usual)) {
        collate(database, usual);
      }
    }
    if (grants != null) {
      grants.restore();
    }
  }

  public void drop(StoredObject object) throws SQLException {
    execute("DROP " + object.kind().name() + " IF EXISTS " + object.id());
  }

  /** Does nothing if the event has expired and is gone. */
  public void setEnabled(StoredObject event, boolean enabled) throws SQLException {
    // ALTER EVENT gives the event the session's account and character set, unless told otherwise.
    String statement =
        "ALTER DEFINER=%s EVENT %s %s"
            .formatted(event.account(), event.id(), enabled ? "ENABLE" : "DISABLE");
    try {
      asItsCreator(
          event,
          event.id().database(),
          new ClientCharset(event.text().charset())
              .encode(statement)
              .orElseThrow(
                  () ->
                      new Refusal(
                          "The name of " + event + " cannot be written in its character set.")));
    } catch (SQLException e) {
      throwUnlessGone(e);
    }
  }

  /** Whether the event is there, and is not one that runs once and has run. */
  public boolean isPending(StoredObject event) throws SQLException {
    return Queries.string(
            connection,
            "SELECT 1 FROM information_schema.EVENTS WHERE EVENT_SCHEMA = ? AND EVENT_NAME = ? AND"
                + " (EVENT_TYPE = 'RECURRING' OR LAST_EXECUTED IS NULL)",
            event.id().database(),
            event.id().name())
        != null;
  }

  /** Whether the event is there, and is not one that runs once at a time that has passed. */
  public boolean hasFutureRun(StoredObject event) throws SQLException {
    return Queries.string(
            connection,
            "SELECT 1 FROM information_schema.EVENTS WHERE EVENT_SCHEMA = ? AND EVENT_NAME = ? AND"
                + " (EXECUTE_AT IS NULL OR EXECUTE_AT > CONVERT_TZ(UTC_TIMESTAMP(), '+00:00',"
                + " TIME_ZONE))",
            event.id().database(),
            event.id().name())
        != null;
  }

  void asItsCreator(StoredObject object, String database, byte[] statement) throws SQLException {
    use(database);
    Queries.execute(
        connection,
        "SET sql_mode = ?, time_zone = ?, character_set_client = ?, collation_connection = ?",
        object.text().sqlMode(),
        Objects.requireNonNullElse(object.timeZone(), "+00:00"),
        object.text().charset(),
        object.collation());
    try {
      Deadlocks.retry(() -> Queries.executeBytes(connection, statement));
    } finally {
      Queries.execute(connection, Endpoint.SESSION);
    }
  }

  private void collate(String database, String collation) throws SQLException {
    execute("ALTER DATABASE " + Names.quote(database) + " COLLATE " + Names.quote(collation));
  }

  private void use(String database) throws SQLException {
    execute("USE " + Names.quote(database));
  }

  private void execute(String statement) throws SQLException {
    Deadlocks.retry(() -> Queries.execute(connection, statement));
  }

  private static void throwUnlessGone(SQLException e) throws SQLException {
    if (!NO_SUCH_OBJECT.contains(e.getErrorCode())) {
      throw e;
    }
  }
}
