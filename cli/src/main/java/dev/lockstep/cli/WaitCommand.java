package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.await.SinkWait;
import dev.lockstep.admin.await.SinkWait.Reached;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.cli.io.Exit;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep wait}. */
@Command(
    name = "wait",
    description =
        "Wait until all tables are copied, and all that the source has by now is applied.")
final class WaitCommand extends Subcommand {
  @Option(names = "--verified", description = "Also wait until every table is verified.")
  boolean verified;

  @Mixin WaitOptions waiting = new WaitOptions();

  @Override
  Exit run() throws InterruptedException {
    List<Reached> sinks = new SinkWait(cluster(), waiting.poller(terminal)).untilCopied(verified);
    sinks.forEach(each -> print(describe(each)));
    List<Failure> shortfalls = sinks.stream().flatMap(each -> each.shortfall().stream()).toList();
    if (shortfalls.isEmpty()) {
      return json(Map.of("sinks", sinks), Exit.OK);
    }
    String error = Failure.messages(shortfalls);
    terminal.note("lockstep: " + error);
    return json(Map.of("sinks", sinks, "error", error), Exit.highest(shortfalls, Exit::of));
  }

  private String describe(Reached reached) {
    LagReference reference = reached.lagReference();
    return "%s: caught up%s, %s %s, at %s%s"
        .formatted(
            reached.sink(),
            reference.stopped() ? " with a stopped replica" : "",
            Words.count(reached.tables(), "table"),
            verified ? "verified" : "copied",
            reached.position(),
            reference.caveat().map(caveat -> "; " + caveat).orElse(""));
  }
}
