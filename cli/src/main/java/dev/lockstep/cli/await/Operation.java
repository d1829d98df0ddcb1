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

/**
 * Sends a checksum or recopy request, and polls the sinks' state until each table has an outcome.
 */
final class Operation {
  private final Terminal terminal;
  private final CommonOptions options;
  private final WaitOptions waitOptions;
  private final Request.Kind kind;

  Operation(Terminal terminal, CommonOptions options, WaitOptions waitOptions, Request.Kind kind) {
    this.terminal = terminal;
    this.options = options;
    this.waitOptions = waitOptions;
    this.kind = kind;
  }

  /** An empty list of names selects every table. Returns the exit code. */
  int run(List<String> names) throws IOException, InterruptedException {
    Cluster cluster = Cluster.find(options, terminal);
    List<SinkRequest> sinkRequests =
        cluster.sinks().stream()
            .map(sink -> new SinkRequest(sink, kind, new KafkaRetries(terminal, waitOptions)))
            .toList();
    try {
      for (SinkRequest sinkRequest : sinkRequests) {
        sinkRequest.choose(
            table ->
                names.isEmpty()
                    || names.stream()
                        .anyMatch(name -> means(name, table.source(), table.target())));
      }
      List<TableRequest> requests =
          sinkRequests.stream().flatMap(each -> each.requests().stream()).toList();
      names.forEach(name -> requireOneTable(name, requests));
      follow(cluster, sinkRequests, requests.size());
      return report(requests.stream().flatMap(request -> request.outcome().stream()).toList());
    } finally {
      sinkRequests.forEach(SinkRequest::close);
    }
  }

  private static boolean means(String typed, TableId source, TableId target) {
    return List.of(
            source.name(), source.dotted(), target.dotted(), source.toString(), target.toString())
        .contains(typed);
  }

  private static void requireOneTable(String name, List<TableRequest> requests) {
    List<String> meant =
        requests.stream()
            .filter(request -> means(name, request.source(), request.target()))
            .map(request -> request.source().dotted())
            .distinct()
            .toList();
    if (meant.isEmpty()) {
      throw new Failure(
          Exit.USAGE, "No sink replicates a table '%s'. lockstep status lists them.", name);
    } else if (meant.size() > 1) {
      throw new Failure(Exit.USAGE, "'%s' could be any of %s. Name its database too.", name, meant);
    }
  }

  private void follow(Cluster cluster, List<SinkRequest> sinkRequests, int total)
      throws IOException, InterruptedException {
    while (true) {
      // Read before the sinks' state: a sink stores a mismatch before it fails on it.
      Function<Connector, Health> health = cluster.health();
      Set<List<Object>> asked = new HashSet<>();
      int open = 0;
      StringBuilder waits = new StringBuilder();
      for (SinkRequest sinkRequest : sinkRequests) {
        sinkRequest.observe();
        if (sinkRequest.open().isEmpty()
            || (differs(sinkRequest) && health.apply(sinkRequest.sink()).failure() != null)) {
          continue;
        }
        WaitOptions.sourceAndSink(cluster, sinkRequest.sink())
            .forEach(end -> requireRunning(end, health.apply(end)));
        // One checksum serves every sink of its topic, but a recopy names its sink.
        String audience =
            kind == Request.Kind.RECOPY ? sinkRequest.sink().name() : sinkRequest.sink().topic();
        sinkRequest.send(
            sinkRequest.takeDue().stream()
                .filter(table -> asked.add(List.of(audience, table)))
                .toList());
        open += sinkRequest.open().size();
        waits.append(sinkRequest.waitingNote());
      }
      if (open == 0) {
        return;
      }
      String doing = kind == Request.Kind.RECOPY ? "Starting copies" : "Verifying";
      waitOptions.pause(
          terminal, "%s: %d/%d tables%s".formatted(doing, total - open, total, waits));
    }
  }

  private static boolean differs(SinkRequest sinkRequest) {
    return sinkRequest.requests().stream()
        .flatMap(request -> request.outcome().stream())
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
