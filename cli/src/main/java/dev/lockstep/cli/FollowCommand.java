package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.admin.follow.Follow;
import dev.lockstep.cli.io.Exit;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep follow}. */
@Command(
    name = "follow",
    description = "Point a sink, a publisher or a former primary at the present primary's topic.")
final class FollowCommand extends Subcommand {
  private final Map<String, Object> result = new LinkedHashMap<>();

  @Option(
      names = "--dry-run",
      description = "Print the steps and what stands in their way. It changes nothing.")
  boolean dryRun;

  @Option(names = "--yes", description = "Do not ask before the first step.")
  boolean yes;

  @Option(
      names = "--fenced",
      description = "A former primary's writers are stopped already, so do not set read_only.")
  boolean fenced;

  @Mixin WaitOptions waiting = new WaitOptions();

  @Override
  Exit run() throws InterruptedException, SQLException {
    String name = options.oneSink();
    Selection selection = options.selection();
    Follow.Outcome outcome =
        new Follow(name, selection.topic(), fenced)
            .run(Cluster.all(selection, terminal), waiting.poller(terminal), this::confirm);
    Plan plan = outcome.plan();
    result.putAll(Map.of("sink", name, "topic", outcome.topic()));
    if (!plan.problems().isEmpty()) {
      PlanText.show(this, plan, result);
      print("Nothing was changed.");
    } else if (plan.steps().isEmpty()) {
      print("%s follows the topic %s already.".formatted(name, outcome.topic()));
    } else if (outcome.done()) {
      print("%s follows the topic %s.".formatted(name, outcome.topic()));
      if (outcome.role() == Role.SINK) {
        print(
            "After lockstep wait --verified --sink '%1$s', lockstep displaced --sink '%1$s' lists the rows that only its target had."
                .formatted(name));
      }
    } else if (dryRun) {
      print("Nothing stands in the way, and nothing was changed.");
    } else {
      throw Failure.invalid("Nothing was changed. To go on without being asked, give --yes.");
    }
    return json(result, Exit.highest(plan.problems(), Exit::of));
  }

  private boolean confirm(Plan plan) {
    PlanText.show(this, plan, result);
    return !dryRun
        && (yes
            || plan.steps().isEmpty()
            || terminal.ask("Type yes to go on").orElse("").equalsIgnoreCase("yes"));
  }
}
