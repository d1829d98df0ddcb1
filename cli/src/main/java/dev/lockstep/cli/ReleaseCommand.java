package dev.lockstep.cli;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.release.Release;
import dev.lockstep.cli.io.Exit;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep release}. */
@Command(
    name = "release",
    description = "Let a sink catch up, then stop it for good and leave its tables.")
final class ReleaseCommand extends Subcommand {
  @Option(
      names = "--forget",
      description = "Also delete its state, so that its name can be used again.")
  boolean forget;

  @Option(
      names = "--on",
      paramLabel = "SINK",
      description = "For a sink that is gone: another sink on the same target.")
  @Nullable String on;

  @Option(
      names = "--abandon-backlog",
      description =
          "Release it now, even if it has yet to apply or copy some of the source's rows.")
  boolean abandonBacklog;

  @Mixin WaitOptions waiting = new WaitOptions();

  @Override
  Exit run() throws InterruptedException, SQLException {
    Cluster cluster = Cluster.all(options.selection(), terminal);
    Release.Outcome outcome =
        new Release(options.oneSink(), on, forget, abandonBacklog)
            .run(cluster, waiting.poller(terminal));
    String at = outcome.position().isEmpty() ? "" : " at " + outcome.position();
    print(
        "%s: released%s. Its tables on %s stay as they are. %s"
            .formatted(outcome.sink(), at, outcome.address(), nextStep(outcome, cluster)));
    return json(outcome, Exit.OK);
  }

  private static String nextStep(Release.Outcome outcome, Cluster cluster) {
    if (cluster.isInsideSync()) {
      return outcome.stateDeleted()
          ? "Its state is deleted: lockstep sync can take them again with --adopt --reset %s."
              .formatted(outcome.sink())
          : "lockstep sync writes them no more.";
    } else if (!outcome.stateDeleted()) {
      return "Delete the connector. Another sink can take them with existing.tables=adopt.";
    }
    return "Its state is deleted: a sink of any name can take them with existing.tables=adopt"
        + (outcome.connectorStopped() ? ", this one when you resume it." : ".");
  }
}
