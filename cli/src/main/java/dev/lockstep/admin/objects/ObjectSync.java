package dev.lockstep.admin.objects;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.ObjectReport.Line;
import dev.lockstep.admin.objects.ObjectReport.State;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Compares the views, routines, triggers and events of each sink's target with the source's.
 *
 * @param excluded the objects to leave alone, as {@code db.name} on the source or by name alone
 * @param apply whether to create or replace the views and routines that differ
 */
public record ObjectSync(Cluster cluster, List<String> excluded, boolean apply) {
  /** {@code finished} hears of each target at once, since a later one may fail. */
  public List<ObjectReport> run(Consumer<ObjectReport> finished)
      throws InterruptedException, SQLException {
    List<ObjectReport> reports = new ArrayList<>();
    for (Connector sink : cluster.sinks()) {
      SinkSnapshot snapshot = StateReader.readOnce(sink);
      // A released sink's target may be the primary by now, and have the newer definitions.
      if (snapshot.released() && cluster.sinks().size() > 1) {
        continue;
      } else if (snapshot.released()) {
        throw NoTables.explain(snapshot);
      }
      Migration migration = Migration.of(cluster, snapshot, excluded);
      try (AdminSession source = migration.openSource();
          AdminSession target = migration.openTarget()) {
        ObjectReport report = run(migration, source, target);
        reports.add(report);
        finished.accept(report);
      }
    }
    return reports;
  }

  /** Compares one migration's servers, whose sessions are open. */
  public ObjectReport run(Migration migration, AdminSession source, AdminSession target)
      throws SQLException {
    AdminGrants onTarget = new AdminGrants(target);
    AdminGrants onSource = new AdminGrants(source);
    if (apply) {
      onSource.global("REPLICATION CLIENT");
      onTarget.global("CREATE VIEW", "DROP");
    }
    require(onSource, onTarget);
    Origin origin = apply ? Origin.of(source.connection()) : Origin.unknown();
    ObjectDiff diff = new ObjectDiff(migration, source, target);
    List<String> problems = new ArrayList<>(diff.accountProblems());
    List<StoredObject> due =
        diff.toCreate(
            StoredObject.Kind.FUNCTION, StoredObject.Kind.PROCEDURE, StoredObject.Kind.VIEW);
    Set<StoredObject> created = new HashSet<>();
    if (apply) {
      Set<String> present = target.objects().accounts();
      List<StoredObject> possible =
          due.stream()
              .filter(object -> object.account() == null || present.contains(object.account()))
              .toList();
      onTarget.toCreate(possible);
      require(onTarget);
      problems.addAll(diff.create(possible, created::add));
      new KeptObjects(target)
          .keep(
              migration.sink().identity().stateDatabase(),
              origin,
              diff.entries(StoredObject.Kind.values()).stream()
                  .map(ObjectDiff.Entry::wanted)
                  .toList());
    }
    List<Line> lines = new ArrayList<>();
    for (ObjectDiff.Entry entry : diff.entries(StoredObject.Kind.values())) {
      if (created.contains(entry.wanted())) {
        lines.add(Line.of(entry.wanted(), State.CREATED));
      } else if (entry.differs()) {
        lines.add(
            Line.of(entry.wanted(), entry.onTarget() == null ? State.MISSING : State.DIFFERS));
      }
    }
    diff.targetOnly().forEach(object -> lines.add(Line.of(object, State.EXTRA)));
    return new ObjectReport(
        migration.sink().name(), lines, diff.accounts(), problems, diff.warnings());
  }

  private static void require(AdminGrants... servers) {
    List<Failure> problems =
        Stream.of(servers).flatMap(grants -> grants.problem().stream()).toList();
    if (!problems.isEmpty()) {
      throw Failure.error("%s", Failure.messages(problems));
    }
  }
}
