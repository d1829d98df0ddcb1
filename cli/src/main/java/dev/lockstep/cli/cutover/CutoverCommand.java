package dev.lockstep.cli.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.cli.await.WaitOptions;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import dev.lockstep.cli.objects.Migration;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep cutover}. */
@Command(
    name = "cutover",
    description = "Move an application to a sink's target. Run it again after an interruption.")
public final class CutoverCommand implements Callable<Integer> {
  private final Terminal terminal;

  /** What {@code --json} prints. */
  private final Map<String, Object> result = new LinkedHashMap<>();

  @Option(
      names = "--dry-run",
      description = "Print the steps and what stands in their way. It changes nothing.")
  boolean dryRun;

  @Option(names = "--yes", description = "Do not ask before the first step.")
  boolean yes;

  @Mixin CutoverOptions chosen = new CutoverOptions();
  @Mixin WaitOptions waitOptions = new WaitOptions();
  @Mixin CommonOptions options = new CommonOptions();

  public CutoverCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException, SQLException, IOException {
    result.put("sink", options.oneSink());
    chosen.validate();
    Cluster cluster = options.cluster(terminal);
    Connector sink = cluster.sinks().get(0);
    Exit exit = Exit.OK;
    try (StateReader reader = new StateReader(sink);
        Journal journal = Journal.open(sink)) {
      SinkSnapshot snapshot = reader.read();
      Journal.State earlier = journal.read().orElse(null);
      if (earlier == null && snapshot.released()) {
        throw NoTables.explain(sink, snapshot);
      }
      Migration migration =
          Migration.of(
              cluster,
              sink,
              snapshot,
              Stream.concat(
                      chosen.excluded.stream(),
                      earlier == null ? Stream.empty() : earlier.entry().excluded().stream())
                  .toList(),
              terminal);
      Cutover cutover = new Cutover(cluster, migration, chosen, journal, waitOptions, terminal);
      if (earlier == null) {
        exit = begin(cluster, migration, cutover, reader, snapshot);
      } else if (earlier.step() == Journal.Step.DONE) {
        say(
            "This cut-over was finished earlier. The application belongs on "
                + migration.targetAdmin().address()
                + ".");
      } else if (dryRun) {
        throw new Failure(
            Kind.ERROR,
            "An earlier cut-over was interrupted. Without --dry-run, this command %s it.",
            earlier.step() == Journal.Step.FENCING ? "undoes" : "finishes");
      } else {
        cutover.resume(earlier);
        done(migration, earlier.entry().reverse());
      }
    }
    if (options.json()) {
      result.put("exit_code", exit.code());
      terminal.json(result);
    }
    return exit.code();
  }

  private Exit begin(
      Cluster cluster,
      Migration migration,
      Cutover cutover,
      StateReader reader,
      SinkSnapshot snapshot)
      throws SQLException, InterruptedException, IOException {
    try (Server old = Server.old(migration);
        Server next = Server.next(migration)) {
      Checks checks =
          Checks.run(
              cluster,
              migration,
              chosen,
              old,
              next,
              new Coverage(migration, snapshot).beforePass());
      List<String> steps = Plan.steps(migration, chosen, checks);
      List<String> problems = checks.problems().stream().map(Failure::getMessage).toList();
      result.putAll(Map.of("steps", steps, "warnings", checks.warnings(), "problems", problems));
      IntStream.range(0, steps.size()).forEach(i -> say("%2d. %s".formatted(i + 1, steps.get(i))));
      checks.warnings().forEach(warning -> say("Warning: " + warning));
      problems.forEach(problem -> say("Problem: " + problem));
      if (!problems.isEmpty() || dryRun) {
        say(
            problems.isEmpty()
                ? "Nothing stands in the way, and nothing was changed. A dry run compares no rows,"
                    + " so step 1 may still find a difference."
                : "Nothing was changed.");
        return checks.problems().stream()
            .map(problem -> Exit.of(problem.kind()))
            .max(Comparator.naturalOrder())
            .orElse(Exit.OK);
      }
      if (!yes && !terminal.ask("Type yes to cut over").orElse("").equalsIgnoreCase("yes")) {
        throw new Failure(
            Kind.INVALID, "Nothing was changed. To cut over without being asked, give --yes.");
      }
      Duration pause = cutover.run(checks, old, next, reader);
      result.put("pause_ms", pause.toMillis());
      say("Writes paused for " + pause.toMillis() + " ms.");
      done(migration, checks.reverse());
      return Exit.OK;
    }
  }

  private void done(Migration migration, ReversePair.@Nullable Naming reverse) {
    say(
        "Cut over: the application belongs on %s. Delete connector '%s', and '%s' once nothing else reads its topic."
            .formatted(
                migration.targetAdmin().address(),
                migration.sink().name(),
                migration.source().name()));
    if (reverse != null) {
      result.putAll(
          Map.of(
              "reverse_sink",
              reverse.sink(),
              "reverse_source",
              reverse.source(),
              "reverse_topic",
              reverse.topic()));
      say(
          "%s follows it. To go back: lockstep cutover --sink '%s'"
              .formatted(migration.sourceAdmin().address(), reverse.sink()));
    }
  }

  private void say(String line) {
    if (!options.json()) {
      terminal.out().println(Text.line(line));
    }
  }
}
