package dev.lockstep.admin.follow;

import dev.lockstep.admin.Words;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.fence.ReadOnlyFence;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.KeptObjects;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Makes a server fit to be a target, which has come back writable and with its triggers and events.
 *
 * @param sinks all of its sinks that wait, each with its source
 * @param fences false if the operator has stopped the server's writers by other means
 */
record FormerPrimary(List<Waiting> sinks, AdminSession server, boolean fences)
    implements AutoCloseable {

  record Waiting(Connector sink, Connector source) {
    /** Whether the sink will write to a table of the former primary. */
    Predicate<TableId> scope() {
      TableFilter captured = filter(source).in(DatabaseList.of(source.list(Renaming.DATABASES)));
      RenameRules toSource =
          Renaming.parse(sink.setting(Renaming.DATABASE_RENAME, "")).inverse().rules();
      TableFilter taken = filter(sink);
      return table ->
          captured.matches(toSource.apply(table)) && taken.matches(toSource.apply(table));
    }
  }

  static FormerPrimary open(List<Waiting> sinks, boolean fences) throws SQLException {
    Endpoint admin = sinks.get(0).sink().adminEndpoint();
    try (AdminSession server = AdminSession.open(admin, List.of())) {
      Catalog catalog = new Catalog(server.connection());
      List<String> databases = new ArrayList<>(catalog.databases());
      databases.removeIf(DatabaseList::isMySqlOwn);
      databases.removeAll(new StateDatabases(server.connection()).names());
      List<String> used =
          catalog.tables(databases).stream()
              .filter(scope(sinks))
              .map(TableId::database)
              .distinct()
              .toList();
      return new FormerPrimary(sinks, AdminSession.open(admin, used), fences);
    }
  }

  private static Predicate<TableId> scope(List<Waiting> sinks) {
    return sinks.stream().map(Waiting::scope).reduce(Predicate::or).orElseThrow();
  }

  private static TableFilter filter(Connector connector) {
    return new TableFilter(
        List.of(), connector.list(Settings.TABLE_INCLUDE), connector.list(Settings.TABLE_EXCLUDE));
  }

  List<Check> check() throws SQLException {
    Connector sink = sinks.get(0).sink();
    Connector source = sinks.get(0).source();
    Check check = new Check("The former primary can be made a target");
    if (server.value("@@server_uuid").equals(SourceMark.of(source).serverUuid())) {
      check.refuse(
          "%s is the server that %s reads, and fencing it would stop the application. Point"
              + " database.hostname of %s at the former primary.",
          server.address(), source, sink);
    }
    AdminGrants grants = new AdminGrants(server);
    grants.global("CREATE", "CREATE VIEW", "DROP");
    List<Check> checks = new ArrayList<>(List.of(check));
    if (fences) {
      checks.add(new ReadOnlyFence(server).check(grants, sinkUsers()));
    }
    grants.problem().ifPresent(check::refuse);
    return checks;
  }

  List<String> steps() throws SQLException {
    List<String> steps = new ArrayList<>();
    if (fences) {
      steps.add("Fence all of %s with read_only, also past a restart.".formatted(server.address()));
    }
    steps.add(
        "Keep its triggers and events dormant; drop the triggers and disable the events: %s."
            .formatted(Words.count(objects().size(), "object")));
    return steps;
  }

  /** It can run twice. */
  void demote() throws SQLException {
    if (fences) {
      new ReadOnlyFence(server).loosenFor(sinkUsers());
    }
    new KeptObjects(server).retire(sinks.get(0).sink().identity().stateDatabase(), objects());
  }

  private List<String> sinkUsers() {
    return sinks.stream().map(each -> each.sink().endpoint().user()).distinct().toList();
  }

  private List<StoredObject> objects() throws SQLException {
    List<StoredObject> objects = new ArrayList<>();
    Predicate<TableId> scope = scope(sinks);
    for (String database : server.databases()) {
      server.objects().read(database).stream()
          .filter(StoredObject::writesUnasked)
          .filter(
              object ->
                  object.kind() == StoredObject.Kind.EVENT
                      || scope.test(new TableId(database, object.table())))
          .forEach(objects::add);
    }
    return objects;
  }

  @Override
  public void close() {
    server.close();
  }
}
