package dev.lockstep.admin.objects;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The definitions that a target keeps for each of its databases, so that it can be promoted without
 * its source.
 *
 * <p>An admin runs these definitions later, under any definer, and a sink's account can write to
 * the state database. So they are not rows but the text of a view, which MySQL replaces atomically
 * and marks with its definer. A copy counts only if that account could have created the objects
 * itself.
 */
public record KeptObjects(AdminSession server) {
  /**
   * What a promotion creates.
   *
   * @param objects the triggers, in their order of firing, and the events
   * @param lacking the databases that have no copy
   */
  public record Dormant(List<StoredObject> objects, List<String> lacking) {}

  /** Adds the privileges that keeping and forgetting take. */
  public static void require(AdminGrants grants, AdminSession server) throws SQLException {
    grants.global("CREATE", "CREATE VIEW", "DROP", "SHOW VIEW");
    if (server.is("@@read_only")) {
      grants.global("CONNECTION_ADMIN");
    }
  }

  /** Asks no other server. */
  public Dormant read() throws SQLException {
    List<StoredObject> objects = new ArrayList<>();
    List<String> lacking = new ArrayList<>();
    for (String database : server.databases()) {
      copy(database)
          .ifPresentOrElse(
              copy ->
                  copy.objects().stream().filter(StoredObject::writesUnasked).forEach(objects::add),
              () -> lacking.add(database));
    }
    return new Dormant(objects, lacking);
  }

  /**
   * Replaces the copies by the primary's objects, which have this server's names. The triggers of a
   * table that some other sink writes stay as they were kept for that sink.
   */
  public void keep(Migration migration, Origin origin, List<StoredObject> objects)
      throws SQLException {
    Set<TableId> others = new HashSet<>();
    new StateDatabases(server.connection()).owners().forEach(owner -> others.add(owner.table()));
    migration.tables().forEach(table -> others.remove(table.target()));
    for (String database : server.databases()) {
      List<StoredObject> all = new ArrayList<>(objects);
      if (others.stream().anyMatch(table -> table.database().equals(database))) {
        copy(database).stream()
            .flatMap(earlier -> earlier.objects().stream())
            .filter(object -> others.contains(new TableId(database, object.table())))
            .forEach(all::add);
      }
      write(migration.sink().identity().stateDatabase(), KeptCopy.of(database, origin, all));
    }
  }

  /**
   * Keeps the objects that a cut-over has moved away from this server, and drops the triggers among
   * them. It can run twice.
   *
   * @param origin the new primary, once it had the triggers
   */
  public void retire(String stateDatabase, Origin origin, List<StoredObject> moved)
      throws SQLException {
    for (String database : server.databases()) {
      KeptCopy now = KeptCopy.of(database, origin, moved);
      // An earlier run may have dropped some triggers already, which only its copy has.
      if (copy(database).filter(earlier -> holdsAll(earlier, now)).isEmpty()) {
        write(stateDatabase, now);
      }
    }
    for (StoredObject object : moved) {
      if (object.kind() == StoredObject.Kind.TRIGGER) {
        server.objects().drop(object);
      }
    }
  }

  /**
   * Keeps a former primary's triggers and events, and then drops those triggers and disables those
   * events. It can run twice.
   */
  public void retire(String stateDatabase, List<StoredObject> own) throws SQLException {
    retire(stateDatabase, Origin.unknown(), own);
    for (StoredObject object : own) {
      if (object.enabled()) {
        server.objects().setEnabled(object, false);
      }
    }
  }

  private static boolean holdsAll(KeptCopy earlier, KeptCopy now) {
    return now.objects().stream().allMatch(object -> object.isAmong(earlier.objects()));
  }

  /** Deletes the copies of a server that has become the primary, since they would grow stale. */
  public void forget() throws SQLException {
    for (String database : server.databases()) {
      for (TableId view : KeptCopy.views(server.connection(), database)) {
        server.execute("DROP VIEW IF EXISTS " + view);
      }
    }
  }

  private void write(String stateDatabase, KeptCopy copy) throws SQLException {
    String database = copy.header().database();
    Catalog catalog = new Catalog(server.connection());
    TableId view = catalog.nameCase().fold(new TableId(stateDatabase, KeptCopy.viewName(database)));
    if (catalog.databaseCollation(view.database()) == null) {
      server.execute("CREATE DATABASE IF NOT EXISTS " + Names.quote(view.database()));
    }
    server.execute("CREATE OR REPLACE SQL SECURITY INVOKER VIEW " + view + " AS " + copy.query());
    for (TableId other : KeptCopy.views(server.connection(), database)) {
      if (!catalog.nameCase().fold(other).equals(view)) {
        server.execute("DROP VIEW IF EXISTS " + other);
      }
    }
  }

  Optional<KeptCopy> copy(String database) throws SQLException {
    record Found(TableId view, String definer, String query) {}
    List<KeptCopy> copies = new ArrayList<>();
    for (Found found :
        Queries.list(
            server.connection(),
            "SELECT TABLE_SCHEMA, TABLE_NAME, DEFINER, VIEW_DEFINITION FROM"
                + " information_schema.VIEWS WHERE TABLE_NAME = ?",
            row ->
                new Found(
                    new TableId(row.getString(1), row.getString(2)),
                    Grants.quoted(row.getString(3)),
                    row.getString(4)),
            KeptCopy.viewName(database))) {
      try {
        if (mayNameAnyDefiner(found.definer())) {
          copies.add(KeptCopy.parse(found.query()));
        }
      } catch (IllegalArgumentException e) {
        throw KeptCopy.unreadable(database, found.view(), e);
      }
    }
    // A view keeps its definer when it is renamed, so the text must name the database too.
    return copies.stream()
        .filter(copy -> copy.header().database().equals(database))
        .max(Comparator.comparing(copy -> copy.header().origin().time()));
  }

  /** Whether the account can do whatever this session would do on its word. */
  private boolean mayNameAnyDefiner(String account) throws SQLException {
    Grants own = Grants.of(server.connection());
    if (own.account().equals(account)) {
      return true;
    } else if (!server.objects().accounts().contains(account)) {
      return false;
    }
    Grants its = Grants.of(server.connection(), account);
    return Stream.of("SUPER", "SET_USER_ID", "SET_ANY_DEFINER")
            .anyMatch(privilege -> its.has(privilege, null))
        && (its.has("SYSTEM_USER", null) || !own.has("SYSTEM_USER", null));
  }
}
