package dev.lockstep.cli.await;

import dev.lockstep.cli.connect.Cluster;
import dev.lockstep.cli.connect.CommonOptions;
import dev.lockstep.cli.connect.Connector;
import dev.lockstep.cli.connect.Health;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Failure;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Asks the sources for something, and follows it in the sinks' state to its outcome. */
final class Operation {
  private final Terminal terminal;
  private final CommonOptions options;
  private final WaitOptions vigil;
  private final Request.Kind kind;

  Operation(Terminal terminal, CommonOptions options, WaitOptions vigil, Request.Kind kind) {
    this.terminal = terminal;
    this.options = options;
    this.vigil = vigil;
    this.kind = kind;
  }

  /** No names stand for all tables. Returns the exit code. */
  int run(List<String> names) throws IOException, InterruptedException {
    Cluster cluster = Cluster.find(options, terminal);
    List<SinkRequest> petitions =
        cluster.sinks().stream().map(sink -> new SinkRequest(sink, kind)).toList();
    try {
      for (SinkRequest petition : petitions) {
        petition.choose(
            table ->
                names.isEmpty()
                    || names.stream()
                        .anyMatch(name -> means(name, table.source(), table.target())));
      }
      List<TableRequest> errands =
          petitions.stream().flatMap(each -> each.errands().stream()).toList();
      names.forEach(name -> requireOneTable(name, errands));
      follow(cluster, petitions, errands.size());
      return report(errands.stream().flatMap(errand -> errand.outcome().stream()).toList());
    } finally {
      petitions.forEach(SinkRequest::close);
    }
  }

  private static boolean means(String typed, TableId source, TableId target) {
    return List.of(
            source.name(), source.dotted(), target.dotted(), source.toString(), target.toString())
        .contains(typed);
  }

  private static void requireOneTable(String name, List<TableRequest> errands) {
    List<String> meant =
        errands.stream()
            .filter(errand -> means(name, errand.source(), errand.target()))
            .map(errand -> errand.source().dotted())
            .distinct()
            .toList();
    if (meant.isEmpty()) {
      throw new Failure(
          Exit.USAGE, "No sink replicates a table '%s'. lockstep status lists them.", name);
    } else if (meant.size() > 1) {
      throw new Failure(Exit.USAGE, "'%s' could be any of %s. Name its database too.", name, meant);
    }
  }

  private void follow(Cluster cluster, List<SinkRequest> petitions, int total)
      throws IOException, InterruptedException {
    while (true) {
      // Read first: a sink that fails on a mismatch has stored that mismatch by then.
      Function<Connector, Health> health = cluster.health();
      Set<List<Object>> asked = new HashSet<>();
      int open = 0;
      StringBuilder waits = new StringBuilder();
      for (SinkRequest petition : petitions) {
        petition.observe();
        if (petition.open().isEmpty()
            || (differs(petition) && health.apply(petition.sink()).failure() != null)) {
          continue;
        }
        WaitOptions.ends(cluster, petition.sink())
            .forEach(end -> requireRunning(end, health.apply(end)));
        // One checksum serves every sink of its topic, but a recopy names its sink.
        String audience =
            kind == Request.Kind.RECOPY ? petition.sink().name() : petition.sink().topic();
        petition.send(
            petition.takeDue().stream()
                .filter(table -> asked.add(List.of(audience, table)))
                .toList());
        open += petition.open().size();
        waits.append(petition.waitingNote());
      }
      if (open == 0) {
        return;
      }
      String doing = kind == Request.Kind.RECOPY ? "Starting copies" : "Verifying";
      vigil.pause(terminal, "%s: %d/%d tables%s".formatted(doing, total - open, total, waits));
    }
  }

  private static boolean differs(SinkRequest petition) {
    return petition.errands().stream()
        .flatMap(errand -> errand.outcome().stream())
        .anyMatch(outcome -> outcome.result() == TableRequest.Result.DIFFERS);
  }

  private static void requireRunning(Connector connector, Health health) {
    WaitOptions.requireNotFailed(connector, health);
    if (health.halted()) {
      throw new Failure(
          Exit.NOT_RUNNING, "The %s is %s. Resume it first.", connector, health.state());
    }
  }

  private int report(List<TableRequest.Outcome> outcomes) {
    terminal.endProgress();
    int exit = outcomes.stream().mapToInt(outcome -> outcome.result().exit.code()).max().orElse(0);
    if (options.json()) {
      terminal.json(Map.of("tables", outcomes, "exit_code", exit));
      return exit;
    }
    for (TableRequest.Outcome each : outcomes) {
      String line =
          "%s: %s.%s %s".formatted(each.sink(), each.database(), each.table(), each.result());
      terminal
          .out()
          .println(Text.line(each.detail().isEmpty() ? line : line + ": " + each.detail()));
    }
    return exit;
  }
}
