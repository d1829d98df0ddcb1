package dev.lockstep.cli.await;

import dev.lockstep.cli.connect.Cluster;
import dev.lockstep.cli.connect.CommonOptions;
import dev.lockstep.cli.connect.Connector;
import dev.lockstep.cli.connect.Health;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import dev.lockstep.cli.state.TableNames;
import dev.lockstep.cli.state.TableState;
import dev.lockstep.common.stream.Request;
import java.util.ArrayList;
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
  int run(List<String> names) throws InterruptedException {
    Cluster cluster = Cluster.find(options, terminal);
    List<SinkRequest> sinkRequests =
        cluster.sinks().stream()
            .map(sink -> new SinkRequest(sink, kind, new KafkaRetries(terminal, waitOptions)))
            .toList();
    try {
      TableNames wanted = new TableNames(names);
      List<TableState> chosen = new ArrayList<>();
      for (SinkRequest sinkRequest : sinkRequests) {
        chosen.addAll(sinkRequest.choose(wanted::select));
      }
      List<TableRequest> requests =
          sinkRequests.stream().flatMap(each -> each.requests().stream()).toList();
      wanted.requireEachAmong(chosen);
      follow(cluster, sinkRequests, requests.size());
      return report(requests.stream().flatMap(request -> request.outcome().stream()).toList());
    } finally {
      sinkRequests.forEach(SinkRequest::close);
    }
  }

  private void follow(Cluster cluster, List<SinkRequest> sinkRequests, int total)
      throws InterruptedException {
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
            .forEach(end -> WaitOptions.requireRunning(end, health.apply(end)));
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
