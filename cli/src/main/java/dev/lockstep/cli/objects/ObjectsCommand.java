package dev.lockstep.cli.objects;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep objects}. */
@Command(
    name = "objects",
    description =
        "List the views, routines, triggers and events that a target lacks or has otherwise.")
public final class ObjectsCommand implements Callable<Integer> {
  /** The component names of these records are part of the {@code --json} output. */
  record Line(StoredObject.Kind kind, String database, String name, String state) {
    static Line of(StoredObject object, String state) {
      return new Line(object.kind(), object.id().database(), object.id().name(), state);
    }
  }

  record Outcome(
      String sink,
      List<Line> objects,
      Set<String> accounts,
      List<String> problems,
      List<String> warnings,
      int exitCode) {}

  private final Terminal terminal;

  @Option(names = "--apply", description = "Create the views and routines, or replace them.")
  boolean apply;

  @Option(
      names = "--exclude",
      paramLabel = "NAME",
      split = ",",
      description = "Leave this object alone: db.name on the source, or its name.")
  List<String> excluded = new ArrayList<>();

  @Mixin CommonOptions options = new CommonOptions();

  public ObjectsCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, SQLException {
    Cluster cluster = options.cluster(terminal);
    List<Outcome> outcomes = new ArrayList<>();
    for (Connector sink : cluster.sinks()) {
      SinkSnapshot snapshot;
      try (StateReader reader = new StateReader(sink)) {
        snapshot = reader.read();
      }
      // A released sink's target may be the primary by now, and have the newer definitions.
      if (snapshot.released() && cluster.sinks().size() > 1) {
        continue;
      } else if (snapshot.released()) {
        throw NoTables.explain(sink, snapshot);
      }
      Migration migration = Migration.of(cluster, sink, snapshot, excluded, terminal);
      try (Connection source = Migration.connect(migration.sourceAdmin());
          Connection target = Migration.connect(migration.targetAdmin())) {
        Outcome outcome = run(migration, source, target);
        outcomes.add(outcome);
        if (!options.json()) {
          print(outcome);
        }
      }
    }
    int exit = outcomes.stream().mapToInt(Outcome::exitCode).max().orElse(0);
    if (options.json()) {
      terminal.json(Map.of("sinks", outcomes, "exit_code", exit));
    }
    return exit;
  }

  private Outcome run(Migration migration, Connection source, Connection target)
      throws SQLException {
    AdminGrants onTarget =
        new AdminGrants(target, migration.targetAdmin(), migration.targetDatabases());
    require(new AdminGrants(source, migration.sourceAdmin(), migration.databases()), onTarget);
    ObjectDiff diff = new ObjectDiff(migration, source, target);
    List<String> problems = new ArrayList<>(diff.accountProblems());
    List<StoredObject> due =
        diff.toCreate(
            StoredObject.Kind.FUNCTION, StoredObject.Kind.PROCEDURE, StoredObject.Kind.VIEW);
    Set<StoredObject> created = new HashSet<>();
    if (apply) {
      Set<String> present = new ServerObjects(target).accounts();
      List<StoredObject> possible =
          due.stream()
              .filter(object -> object.account() == null || present.contains(object.account()))
              .toList();
      onTarget.toCreate(possible);
      require(onTarget);
      problems.addAll(diff.create(possible, created::add));
    }
    List<Line> lines = new ArrayList<>();
    diff.entries(StoredObject.Kind.values()).stream()
        .filter(ObjectDiff.Entry::differs)
        .forEach(
            entry ->
                lines.add(
                    Line.of(
                        entry.wanted(),
                        created.contains(entry.wanted())
                            ? "created"
                            : entry.onTarget() == null ? "missing" : "differs")));
    diff.targetOnly().forEach(object -> lines.add(Line.of(object, "extra")));
    Exit exit =
        apply && !problems.isEmpty()
            ? Exit.ERROR
            : problems.isEmpty() && created.size() == due.size() ? Exit.OK : Exit.DIVERGED;
    return new Outcome(
        migration.sink().name(), lines, diff.accounts(), problems, diff.warnings(), exit.code());
  }

  private static void require(AdminGrants... servers) {
    List<String> problems =
        Stream.of(servers).flatMap(grants -> grants.problem().stream()).toList();
    if (!problems.isEmpty()) {
      throw new Failure(Kind.ERROR, "%s", String.join(" ", problems));
    }
  }

  private void print(Outcome outcome) {
    List<String> lines = new ArrayList<>();
    for (Line line : outcome.objects()) {
      boolean moves =
          (line.kind() == StoredObject.Kind.TRIGGER || line.kind() == StoredObject.Kind.EVENT)
              && !line.state().equals("extra");
      lines.add(
          "%s %s.%s %s%s"
              .formatted(
                  line.kind(),
                  line.database(),
                  line.name(),
                  line.state(),
                  moves ? "; lockstep cutover moves it" : ""));
    }
    if (lines.isEmpty()) {
      lines.add("the target has every view, routine, trigger and event");
    }
    if (!outcome.accounts().isEmpty()) {
      lines.add("they run as " + String.join(", ", outcome.accounts()));
    }
    lines.addAll(outcome.problems());
    lines.addAll(outcome.warnings());
    lines.forEach(line -> terminal.out().println(Text.line(outcome.sink() + ": " + line)));
  }
}
