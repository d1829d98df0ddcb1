package dev.lockstep.cli.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.TableState;
import dev.lockstep.cli.await.WaitOptions;
import dev.lockstep.cli.objects.AdminGrants;
import dev.lockstep.cli.objects.Migration;
import dev.lockstep.cli.objects.ObjectDiff;
import dev.lockstep.cli.objects.StoredObject;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.TableLocks;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** All that can be known before the pause. It changes nothing. */
final class Checks {
  private final Cluster cluster;
  private final Migration migration;
  private final CutoverOptions options;
  private final Server old;
  private final Server next;
  private final List<Failure> problems = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private @Nullable ObjectDiff objects;
  private ReversePair.@Nullable Naming reverse;

  private Checks(
      Cluster cluster, Migration migration, CutoverOptions options, Server old, Server next) {
    this.cluster = cluster;
    this.migration = migration;
    this.options = options;
    this.old = old;
    this.next = next;
  }

  /** {@code uncovered} is what {@link Coverage} has found. */
  static Checks run(
      Cluster cluster,
      Migration migration,
      CutoverOptions options,
      Server old,
      Server next,
      List<Failure> uncovered)
      throws SQLException, InterruptedException {
    Checks checks = new Checks(cluster, migration, options, old, next);
    checks.connectors();
    checks.kafka();
    checks.problems.addAll(uncovered);
    checks.servers();
    checks.objectsAndGrants();
    OtherSinks.problems(cluster, migration, old, next, checks.leftBehind())
        .forEach(checks::problem);
    checks.otherDatabases();
    if (options.reverse) {
      checks.wayBack(checks.leftOut());
    }
    return checks;
  }

  List<Failure> problems() {
    return problems;
  }

  List<String> warnings() {
    return warnings;
  }

  /** Null if the admin accounts cannot see the servers' stored objects. */
  @Nullable ObjectDiff objects() {
    return objects;
  }

  ReversePair.@Nullable Naming reverse() {
    return reverse;
  }

  private void problem(String message) {
    problems.add(new Failure(Kind.ERROR, "%s", message));
  }

  private void connectors() throws InterruptedException {
    Function<Connector, Health> health = cluster.health();
    for (Connector end : List.of(migration.source(), migration.sink())) {
      try {
        WaitOptions.requireRunning(end, health.apply(end));
      } catch (Failure e) {
        problems.add(e);
      }
    }
    if (!migration.sink().list(Settings.TABLE_RENAME).isEmpty()) {
      problem(
          "The "
              + migration.sink()
              + " has table.rename, so views, routines and triggers would not find their tables."
              + " Cut over to a target that keeps the names.");
    }
    if (!migration.sink().delay().isZero()) {
      problem(
          "The "
              + migration.sink()
              + " has apply.delay.ms, and the pause would last as long. Remove it.");
    }
    if (migration.sink().hasStopPoint()) {
      problem("The " + migration.sink() + " has a stop.before.* setting. Remove it.");
    }
  }

  /** The checksum pass is requested through Kafka. */
  private void kafka() throws InterruptedException {
    try (KafkaAccess kafka = new KafkaAccess(migration.sink().kafka())) {
      kafka.extent(migration.sink().topic());
    } catch (IOException | KafkaException e) {
      problem(
          "The checksum pass needs Kafka. If it has another address from here, use --set"
              + " kafka.bootstrap.servers=HOST:PORT. "
              + Failure.of(e).getMessage());
    }
  }

  private void servers() throws SQLException {
    LagReference upstream = LagReference.of(migration.source());
    if (upstream.error() != null) {
      problem(upstream.error());
    } else if (!upstream.replicaOf().isEmpty()) {
      problem(
          "The source connector reads %s, a replica of %s, where a fence would not stop the application. Point its database.hostname at the primary. If this server is the primary, run RESET REPLICA ALL on it."
              .formatted(old.address(), upstream.replicaOf().get(0).address()));
    }
    if (options.fenceCommand == null
        && old.value("@@server_uuid").equals(next.value("@@server_uuid"))) {
      problem(
          "Source and target are one server, so read_only would stop the sink too. Give"
              + " --fence-command and --unfence-command.");
    }
    if (options.fenceCommand == null && old.is("@@read_only")) {
      problem(
          "%s is read-only already, so the application may have moved to another server, whose writes this target lacks. If you have fenced it yourself, give --fence-command true --unfence-command true."
              .formatted(old.address()));
    }
    Set<TableId> tables =
        migration.tables().stream().map(TableState::source).collect(Collectors.toSet());
    if (!TableLocks.held(old.connection(), tables).isEmpty()) {
      problem(
          "A sink writes to the tables on %s, so the application does not. Cut over to that server first, or release that sink."
              .formatted(old.address()));
    }
  }

  private void objectsAndGrants() throws SQLException {
    AdminGrants onOld =
        new AdminGrants(old.connection(), migration.sourceAdmin(), migration.databases());
    AdminGrants onNew =
        new AdminGrants(next.connection(), migration.targetAdmin(), migration.targetDatabases());
    onOld.global("REPLICATION CLIENT");
    onNew.global("REPLICATION CLIENT");
    onNew.onDatabases("ALTER", "CREATE", "INSERT", "LOCK TABLES");
    if (options.fenceCommand == null) {
      onOld.global("SYSTEM_VARIABLES_ADMIN", "CONNECTION_ADMIN");
    } else {
      onOld.onDatabases("LOCK TABLES");
      onOld.global("PROCESS", "CONNECTION_ADMIN");
    }
    if (next.is("@@read_only")) {
      onNew.global("SYSTEM_VARIABLES_ADMIN", "CONNECTION_ADMIN");
    }
    if (onOld.seesObjects() && onNew.seesObjects()) {
      ObjectDiff diff = Server.compareObjects(migration, old, next);
      objects = diff;
      List<ObjectDiff.Entry> enabled =
          diff.entries(StoredObject.Kind.EVENT).stream()
              .filter(event -> event.onSource().enabled())
              .toList();
      onNew.toCreate(diff.toCreate(StoredObject.Kind.values()));
      onNew.toNameDefiners(enabled.stream().map(ObjectDiff.Entry::wanted).toList());
      onOld.toNameDefiners(
          Stream.concat(
                  enabled.stream(),
                  diff.entries(StoredObject.Kind.TRIGGER).stream()
                      .filter(trigger -> options.reverse))
              .map(ObjectDiff.Entry::onSource)
              .toList());
      diff.accountProblems().forEach(this::problem);
      warnings.addAll(diff.warnings());
      events(diff.entries(StoredObject.Kind.EVENT));
      applicationAccounts();
      triggers(diff);
      diff.excluded().forEach(this::excluded);
    }
    Stream.of(onOld, onNew).flatMap(grants -> grants.problem().stream()).forEach(this::problem);
  }

  private void events(List<ObjectDiff.Entry> events) throws SQLException {
    String offset =
        "TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM'))";
    boolean sameZone = old.value(offset).equals(next.value(offset));
    for (ObjectDiff.Entry event : events) {
      StoredObject copy = event.onTarget();
      if (copy != null && copy.enabled()) {
        problem(
            "The %s is enabled on the target already, so it would fire twice. Run this on %s: DROP EVENT %s;"
                .formatted(copy, next.address(), copy.id()));
      }
      if (event.onSource().enabled() && !sameZone && "SYSTEM".equals(event.onSource().timeZone())) {
        problem(
            "The schedule of %s is in the system's time zone, and the servers' zones differ. Create it again on the source, after SET time_zone to a name or an offset."
                .formatted(event.onSource()));
      }
    }
    if (events.stream().anyMatch(event -> event.onSource().enabled())
        && old.is("@@event_scheduler = 'ON'") != next.is("@@event_scheduler = 'ON'")) {
      problem(
          "event_scheduler differs between the servers, so events would begin or cease to run. Run this on %s: SET PERSIST event_scheduler = %s;"
              .formatted(next.address(), old.is("@@event_scheduler = 'ON'") ? "ON" : "OFF"));
    }
  }

  /** Triggers are created after the point of no return, so a syntax error must be found now. */
  private void triggers(ObjectDiff diff) throws SQLException {
    for (StoredObject trigger : diff.toCreate(StoredObject.Kind.TRIGGER)) {
      if (!next.objects().parses(trigger)) {
        problem(
            "The target cannot parse %s, perhaps for a word that its version reserves. Correct it on the source."
                .formatted(trigger));
      }
    }
  }

  private void excluded(StoredObject object) {
    if (object.enabled()) {
      problem(
          "The %s is excluded, and would go on firing on the old side. Disable it there."
              .formatted(object));
    } else if (options.reverse && object.kind() == StoredObject.Kind.TRIGGER) {
      problem(
          "The %s is excluded, and a sink cannot write to its table while it is there. Drop it, or leave --reverse out."
              .formatted(object));
    }
  }

  private void applicationAccounts() throws SQLException {
    Set<String> lacking = new TreeSet<>();
    for (String database : migration.databases()) {
      lacking.addAll(old.objects().accountsOf(database));
    }
    lacking.removeAll(next.objects().accounts());
    if (!lacking.isEmpty()) {
      warnings.add(
          "The target lacks these accounts, which have grants on the source's databases: "
              + String.join(", ", lacking)
              + ". Create those that the application uses.");
    }
  }

  /**
   * Refuses each table of the source's databases that the sink does not replicate, unless the
   * operator has named it. Returns them all, by the new side's names.
   */
  private Set<TableId> leftBehind() throws SQLException {
    Set<TableId> tables = new TreeSet<>(new Catalog(old.connection()).tables(migration.captured()));
    migration.tables().forEach(table -> tables.remove(table.source()));
    List<String> names = tables.stream().map(TableId::dotted).toList();
    List<String> unaccepted =
        names.stream().filter(name -> !options.leftBehind.contains(name)).toList();
    String what = "The sink does not replicate these tables, so their rows stay behind: ";
    if (!unaccepted.isEmpty()) {
      problem(
          "%s%s. Add them to the lists of both connectors and run lockstep wait, or accept that with %s"
              .formatted(
                  what,
                  String.join(", ", unaccepted),
                  unaccepted.stream()
                      .map(name -> "--leave-behind '" + name.replace("'", "'\\''") + "'")
                      .collect(Collectors.joining(" "))));
    } else if (!names.isEmpty()) {
      warnings.add(what + String.join(", ", names) + ".");
    }
    return tables.stream().map(migration.rename()::apply).collect(Collectors.toSet());
  }

  private void otherDatabases() throws SQLException {
    Set<String> others =
        new TreeSet<>(Queries.list(old.connection(), "SHOW DATABASES", row -> row.getString(1)));
    Stream.of(
            List.of("information_schema", "mysql", "performance_schema", "sys"),
            StateDatabases.list(
                old.connection(), database -> "SELECT 1", database -> row -> database),
            migration.captured())
        .flatMap(List::stream)
        .forEach(others::remove);
    if (!others.isEmpty()) {
      warnings.add(
          "The source does not capture these databases, so they stay behind%s: %s."
              .formatted(
                  options.fenceCommand == null ? " and take no more writes" : "",
                  String.join(", ", others)));
    }
  }

  /**
   * By the new side's names, the tables that either side has in these databases and the sink does
   * not replicate.
   */
  private Set<TableId> leftOut() throws SQLException {
    Set<TableId> leftOut = new TreeSet<>();
    new Catalog(old.connection())
        .tables(migration.databases())
        .forEach(table -> leftOut.add(migration.rename().apply(table)));
    leftOut.addAll(new Catalog(next.connection()).tables(migration.targetDatabases()));
    migration.tables().forEach(table -> leftOut.remove(table.target()));
    return leftOut;
  }

  private void wayBack(Set<TableId> leftOut) throws SQLException, InterruptedException {
    ConnectApi api = cluster.api().orElse(null);
    if (api == null) {
      problem("--reverse creates two connectors. Name a worker with --connect.");
      return;
    }
    ReversePair pair = new ReversePair(migration, ReversePair.name(migration, api, old, leftOut));
    reverse = pair.naming();
    api.validate(pair.sourceConfig(""))
        .forEach(
            error ->
                problem(
                    "For the way back, a source must read "
                        + next.address()
                        + " as the forward source's account: "
                        + error));
    api.validate(pair.sinkConfig())
        .forEach(
            error ->
                problem(
                    "For the way back, a sink must write to "
                        + old.address()
                        + " as the forward sink's account: "
                        + error));
    try (Connection asSink = migration.sink().endpointOn(migration.source()).connect()) {
      Grants grants = Grants.of(asSink);
      if (options.fenceCommand == null
          && !grants.has("CONNECTION_ADMIN", null)
          && !grants.has("SUPER", null)) {
        problem(
            "For the way back, the sink must write while the old side is read-only. Run this on %s: GRANT CONNECTION_ADMIN ON *.* TO %s;"
                .formatted(old.address(), grants.account()));
      }
    } catch (SQLException e) {
      problem(
          "For the way back, the sink's account must log in to %s: %s. Create it there with its grants and CONNECTION_ADMIN."
              .formatted(old.address(), Failures.describe(e)));
    }
  }
}
