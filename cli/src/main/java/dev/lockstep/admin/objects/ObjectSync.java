package dev.lockstep.admin.objects;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.ObjectDiff.Entry;
import dev.lockstep.admin.objects.ObjectReport.Line;
import dev.lockstep.admin.objects.ObjectReport.State;
import dev.lockstep.admin.objects.StoredObject.Kind;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Compares the views, routines, triggers and events of each sink's target with the source's. The
 * sinks between the same two servers are taken together, since an object may span their databases.
 *
 * @param excluded the objects to leave alone, as {@code db.name} on the source or by name alone
 * @param apply whether to bring the views and routines up to date, and to keep the other objects
 */
public record ObjectSync(Cluster cluster, List<String> excluded, boolean apply) {
  /** {@code finished} hears of each target at once, since a later one may fail. */
  public List<ObjectReport> run(Consumer<ObjectReport> finished)
      throws InterruptedException, SQLException {
    List<ObjectReport> reports = new ArrayList<>();
    Set<Connector> done = new HashSet<>();
    for (Connector sink : cluster.sinks()) {
      if (done.contains(sink)) {
        continue;
      }
      SinkSnapshot snapshot = StateReader.readOnce(sink);
      // A released sink's target may be the primary by now, and have the newer definitions.
      if (snapshot.released() && cluster.sinks().size() > 1) {
        continue;
      } else if (snapshot.released()) {
        throw NoTables.explain(snapshot);
      }
      Migration migration = Migration.of(cluster, together(snapshot), excluded);
      done.addAll(migration.sinks());
      try (AdminSession source = migration.openSource();
          AdminSession target = migration.openTarget()) {
        ObjectReport report = run(migration, source, target);
        reports.add(report);
        finished.accept(report);
      }
    }
    return reports;
  }

  /** A sink that gives a database another name makes a second copy of it, and is taken apart. */
  private List<SinkSnapshot> together(SinkSnapshot first) {
    List<SinkSnapshot> sinks = new ArrayList<>(List.of(first));
    Map<String, String> names = databaseNames(first);
    for (Connector sink : cluster.sinksBeside(first.sink())) {
      SinkSnapshot other = StateReader.readOnce(sink);
      Map<String, String> its = databaseNames(other);
      if (!other.released()
          && !its.isEmpty()
          && its.entrySet().stream()
              .allMatch(
                  name ->
                      name.getValue().equals(names.getOrDefault(name.getKey(), name.getValue())))) {
        sinks.add(other);
        names.putAll(its);
      }
    }
    return sinks;
  }

  private static Map<String, String> databaseNames(SinkSnapshot sink) {
    Map<String, String> names = new HashMap<>();
    sink.owned().forEach(table -> names.put(table.source().database(), table.target().database()));
    return names;
  }

  /** Compares one migration's servers, whose sessions are open. */
  public ObjectReport run(Migration migration, AdminSession source, AdminSession target)
      throws SQLException {
    AdminGrants onTarget = new AdminGrants(target);
    AdminGrants onSource = new AdminGrants(source);
    if (apply) {
      onSource.global("REPLICATION CLIENT");
      KeptObjects.require(onTarget, target);
    }
    require(onSource, onTarget);
    Origin origin = apply ? Origin.of(source.connection()) : Origin.unknown();
    ObjectDiff diff = new ObjectDiff(migration, source, target);
    List<String> problems = new ArrayList<>(diff.problems());
    List<String> warnings = new ArrayList<>(diff.warnings());
    List<StoredObject> due = diff.toCreate(Kind.FUNCTION, Kind.PROCEDURE, Kind.VIEW);
    problems.addAll(diff.accountProblems());
    if (apply) {
      onTarget.toCreate(due);
      diff.requireToDrop(onTarget);
      require(onTarget);
    }
    Trial trial = new Trial(target, source, tried(diff));
    Trial.require(onTarget, tried(diff));
    if (onTarget.problem().isPresent()) {
      warnings.add("The objects were not tried. " + onTarget.problem().get().getMessage());
    } else {
      Check tried = trial.run(migration);
      tried.problems().forEach(problem -> problems.add(problem.getMessage()));
      warnings.addAll(tried.warnings());
    }
    Set<StoredObject> created = new HashSet<>();
    if (apply) {
      Set<String> present = target.objects().accounts();
      List<StoredObject> possible =
          due.stream()
              .filter(object -> object.account() == null || present.contains(object.account()))
              .filter(object -> !trial.refuses(object))
              .toList();
      Map<StoredObject, String> failures = diff.apply(possible);
      problems.addAll(failures.values());
      possible.stream().filter(object -> !failures.containsKey(object)).forEach(created::add);
      new KeptObjects(target)
          .keep(
              migration, origin, diff.entries(Kind.values()).stream().map(Entry::wanted).toList());
    }
    return new ObjectReport(
        migration.sink().name(), lines(diff, created), diff.accounts(), problems, warnings);
  }

  /** A target with a shape or renamed tables never becomes a primary, so it gets no triggers. */
  private static List<Entry> tried(ObjectDiff diff) {
    boolean whole =
        diff.migration().sinks().stream()
            .allMatch(
                sink -> sink.shape().signature() == null && sink.list("table.rename").isEmpty());
    return diff.entries(Kind.values()).stream()
        .filter(entry -> whole || !entry.wanted().writesUnasked())
        .toList();
  }

  private List<Line> lines(ObjectDiff diff, Set<StoredObject> created) {
    List<Line> lines = new ArrayList<>();
    for (Entry entry : diff.entries(Kind.values())) {
      if (created.contains(entry.wanted())) {
        lines.add(Line.of(entry.wanted(), State.CREATED));
      } else if (entry.differs()) {
        lines.add(
            Line.of(entry.wanted(), entry.onTarget() == null ? State.MISSING : State.DIFFERS));
      }
    }
    diff.dropped()
        .forEach(object -> lines.add(Line.of(object, apply ? State.DROPPED : State.OBSOLETE)));
    diff.targetsOwn().forEach(object -> lines.add(Line.of(object, State.EXTRA)));
    return lines;
  }

  private static void require(AdminGrants... servers) {
    List<Failure> problems =
        Stream.of(servers).flatMap(grants -> grants.problem().stream()).toList();
    if (!problems.isEmpty()) {
      throw Failure.error("%s", Failure.messages(problems));
    }
  }
}
