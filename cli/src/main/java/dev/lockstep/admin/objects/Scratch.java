package dev.lockstep.admin.objects;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A scratch database for each real one, with stand-ins for the objects that the server is yet to
 * get. No wildcard takes these databases, and no stand-in can do anything: tables are empty, views
 * run as their caller, and a program's body is never reached.
 */
final class Scratch implements AutoCloseable, Probe.StandIns {
  private static final String LOCK = "lockstep_trial";

  private final AdminSession server;
  private final NameCase names;
  private final boolean unlogged;
  private final List<String> existing;
  private final Map<String, String> databases = new HashMap<>();
  private final Set<String> standIns = new HashSet<>();
  private final Set<TableId> tables = new HashSet<>();

  /** Waits for another command's trial, and drops what a killed one has left. */
  Scratch(AdminSession server) throws SQLException {
    this.server = server;
    if (!"1".equals(Queries.string(server.connection(), "SELECT GET_LOCK(?, 50)", LOCK))) {
      throw Failure.error(
          "Another command is trying stored objects on %s. Run this one again after it.",
          server.address());
    }
    Grants grants = Grants.of(server.connection());
    unlogged =
        server.is("@@sql_log_bin")
            && Stream.of("SUPER", "SYSTEM_VARIABLES_ADMIN", "SESSION_VARIABLES_ADMIN")
                .anyMatch(privilege -> grants.has(privilege, null));
    if (unlogged) {
      server.execute("SET sql_log_bin = OFF");
    }
    Catalog catalog = new Catalog(server.connection());
    names = catalog.nameCase();
    existing = catalog.databases();
    dropAll();
  }

  /** Creates an empty table from the source's definition. */
  void addTable(TableId table, String create) throws SQLException {
    server.execute("USE " + Names.quote(database(table.database())));
    server.execute(create);
    tables.add(table);
    standIns.add(key(Reference.Kind.TABLE, table));
  }

  /** Creates a routine, an event, or a trigger on an empty copy of its table. */
  void addProgram(StoredObject program) throws SQLException {
    String database = database(program.id().database());
    TableId table = new TableId(program.id().database(), program.table());
    if (program.kind() == StoredObject.Kind.TRIGGER && !tables.contains(table)) {
      server.execute("CREATE TABLE " + new TableId(database, table.name()) + " LIKE " + table);
      tables.add(table);
    }
    // The parser matches the t of "DELETE t FROM shop.t" only in the program's own database.
    CreateText text = program.text().renamed(Map.of(program.id().database(), database), names);
    server.objects().asItsCreator(program, database, text.inert(program.kind()).raw());
    if (program.isRoutine()) {
      standIns.add(key(Reference.Kind.valueOf(program.kind().name()), program.id()));
    }
  }

  /** Names in the query that have no database are those of the real one. */
  void addView(StoredObject view, String query) throws SQLException {
    TableId standIn = new TableId(database(view.id().database()), view.id().name());
    server.execute("USE " + Names.quote(defaultDatabase(view)));
    Queries.execute(server.connection(), "SET collation_connection = ?", view.collation());
    try {
      server.execute(
          "CREATE SQL SECURITY INVOKER VIEW %s %s AS %s"
              .formatted(standIn, view.text().viewColumns(), query));
    } finally {
      server.execute(Endpoint.SESSION);
    }
    standIns.add(key(Reference.Kind.TABLE, view.id()));
  }

  /** The object's own database, unless the server has yet to get that too. */
  String defaultDatabase(StoredObject object) throws SQLException {
    String own = object.id().database();
    return existing.contains(own) ? own : database(own);
  }

  @Override
  public Optional<String> databaseOf(Reference.Kind kind, TableId id) {
    return standIns.contains(key(kind, id))
        ? Optional.ofNullable(databases.get(names.fold(id.database())))
        : Optional.empty();
  }

  /** A server's message with the real databases' names. */
  String withRealNames(String message) {
    String real = message;
    for (Map.Entry<String, String> database : databases.entrySet()) {
      real = real.replace(database.getValue(), database.getKey());
    }
    return real;
  }

  /** The names of routines match in any letter case. */
  String key(Reference.Kind kind, TableId id) {
    TableId folded = names.fold(id);
    return kind
        + " "
        + (kind == Reference.Kind.TABLE
            ? folded
            : new TableId(folded.database(), id.name().toLowerCase(Locale.ROOT)));
  }

  private String database(String real) throws SQLException {
    String name = databases.get(real);
    if (name == null) {
      name = DatabaseList.SCRATCH_PREFIX + databases.size() + "_";
      server.execute("CREATE DATABASE " + Names.quote(name));
      databases.put(real, name);
    }
    return name;
  }

  private void dropAll() throws SQLException {
    for (String database : new Catalog(server.connection()).databases()) {
      if (database.startsWith(DatabaseList.SCRATCH_PREFIX)) {
        server.execute("DROP DATABASE IF EXISTS " + Names.quote(database));
      }
    }
  }

  @Override
  public void close() throws SQLException {
    try {
      dropAll();
    } finally {
      if (unlogged) {
        server.execute("SET sql_log_bin = ON");
      }
      Queries.execute(server.connection(), "DO RELEASE_LOCK(?)", LOCK);
    }
  }
}
