package dev.lockstep.cli.await;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.state.TableNames;
import dev.lockstep.admin.state.TableState;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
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
public final class Operation {
  private final Terminal terminal;
  private final WaitOptions waitOptions;
  private final Request.Kind kind;

  Operation(Terminal terminal, WaitOptions waitOptions, Request.Kind kind) {
    this.terminal = terminal;
    this.waitOptions = waitOptions;
    this.kind = kind;
  }

  /**
   * Has every table of the cluster's sinks checksummed anew, as {@code verify} does. Returns a
   * failure for each table that this pass has not found equal.
   *
   * @param meanwhile runs a few times a second
   */
  public static List<Failure> verifyAll(
      Cluster cluster, WaitOptions waitOptions, Terminal terminal, Runnable meanwhile)
      throws InterruptedException {
    return new Operation(terminal, waitOptions, Request.Kind.CHECKSUM)
        .outcomes(cluster, List.of(), meanwhile).stream()
            .filter(outcome -> outcome.result() != TableRequest.Result.EQUAL)
            .map(
                outcome ->
                    new Failure(
                        outcome.result() == TableRequest.Result.DIFFERS
                            ? Kind.DIVERGED
                            : Kind.ERROR,
                        "%s",
                        line(outcome)))
            .toList();
  }

  /** An empty list of names selects every table. Returns the exit code. */
  int run(CommonOptions options, List<String> names) throws InterruptedException {
    return report(outcomes(options.cluster(terminal), names, () -> {}), options.json());
  }

  private List<TableRequest.Outcome> outcomes(
      Cluster cluster, List<String> names, Runnable meanwhile) throws InterruptedException {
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
      follow(cluster, sinkRequests, requests.size(), meanwhile);
      return requests.stream().flatMap(request -> request.outcome().stream()).toList();
    } finally {
      sinkRequests.forEach(SinkRequest::close);
    }
  }

  private void follow(
      Cluster cluster, List<SinkRequest> sinkRequests, int total, Runnable meanwhile)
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
      meanwhile.run();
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

  private int report(List<TableRequest.Outcome> outcomes, boolean json) {
    terminal.endProgress();
    int exit = outcomes.stream().mapToInt(outcome -> outcome.result().exit.code()).max().orElse(0);
    if (json) {
      terminal.json(Map.of("tables", outcomes, "exit_code", exit));
      return exit;
    }
    outcomes.forEach(each -> terminal.out().println(Text.line(each.sink() + ": " + line(each))));
    return exit;
  }

  private static String line(TableRequest.Outcome outcome) {
    String line = "%s.%s %s".formatted(outcome.database(), outcome.table(), outcome.result());
    return outcome.detail().isEmpty() ? line : line + ": " + outcome.detail();
  }
}
