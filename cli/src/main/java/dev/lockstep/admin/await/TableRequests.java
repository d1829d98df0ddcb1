package dev.lockstep.admin.await;

import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.state.TableNames;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.stream.Request;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * Sends a checksum or recopy request, and polls the sinks' state until each table has an outcome.
 */
public record TableRequests(Cluster cluster, Poller poller) {
  /** Has the named tables checksummed anew, or all of them if there is no name. */
  public List<TableOutcome> verify(List<String> names) throws InterruptedException {
    return run(Request.Kind.CHECKSUM, names);
  }

  /** Has the named tables, or all, copied again. Returns once the sinks have begun. */
  public List<TableOutcome> recopy(List<String> names) throws InterruptedException {
    return run(Request.Kind.RECOPY, names);
  }

  private List<TableOutcome> run(Request.Kind kind, List<String> names)
      throws InterruptedException {
    List<SinkRequest> sinkRequests =
        cluster.sinks().stream().map(sink -> new SinkRequest(sink, kind, poller)).toList();
    try {
      TableNames wanted = new TableNames(names);
      List<TableStatus> chosen = new ArrayList<>();
      for (SinkRequest sinkRequest : sinkRequests) {
        chosen.addAll(sinkRequest.choose(wanted::select));
      }
      List<TableRequest> requests =
          sinkRequests.stream().flatMap(each -> each.requests().stream()).toList();
      wanted.requireEachAmong(chosen);
      follow(kind, sinkRequests, requests.size());
      return requests.stream().flatMap(request -> request.outcome().stream()).toList();
    } finally {
      sinkRequests.forEach(SinkRequest::close);
    }
  }

  private void follow(Request.Kind kind, List<SinkRequest> sinkRequests, int total)
      throws InterruptedException {
    while (true) {
      // A sink stores a mismatch before it fails on it. Its health is read before its state, so
      // that such a failure is never seen without the mismatch.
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
        cluster.requireRunning(sinkRequest.sink(), health);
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
      poller.pause("%s: %d/%d tables%s".formatted(doing, total - open, total, waits));
    }
  }

  private static boolean differs(SinkRequest sinkRequest) {
    return sinkRequest.requests().stream()
        .flatMap(request -> request.outcome().stream())
        .anyMatch(outcome -> outcome.result() == TableOutcome.Result.DIFFERS);
  }
}
