package dev.lockstep.admin.objects;

import dev.lockstep.admin.accounts.AccountChoices;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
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

/**
 * Compares the accounts, views, routines, triggers and events of each sink's target with the
 * source's. The sinks between the same two servers are taken together, since an object may span
 * their databases.
 *
 * @param excluded the objects to leave alone, as {@code db.name} on the source or by name alone
 * @param apply whether to create accounts, views and routines, and to keep the triggers and events
 */
public record ObjectSync(
    Cluster cluster, List<String> excluded, AccountChoices choices, boolean apply) {
  /** Alters no account that a target already has. */
  public ObjectSync(Cluster cluster, List<String> excluded, boolean apply) {
    this(cluster, excluded, new AccountChoices(List.of(), List.of()), apply);
  }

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
        ObjectReport report = run(migration, source, target).of(sink.name());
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
    ServerComparison comparison = new ServerComparison(migration, source, target, choices);
    return apply ? comparison.apply() : comparison.list();
  }
}
