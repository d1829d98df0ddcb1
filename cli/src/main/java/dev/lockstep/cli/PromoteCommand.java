package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.cutover.FinishedMove;
import dev.lockstep.admin.promote.Promotion;
import dev.lockstep.admin.promote.PromotionOptions;
import dev.lockstep.admin.promote.PromotionOutcome;
import dev.lockstep.admin.promote.SinkPosition;
import dev.lockstep.cli.io.Exit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep promote}. */
@Command(
    name = "promote",
    description = "Make a sink's target the primary when the source is lost.")
final class PromoteCommand extends Subcommand implements PromotionOutcome.Visitor<Exit> {
  /** What {@code --json} prints. */
  private final Map<String, Object> result = new LinkedHashMap<>();

  @Option(
      names = "--dry-run",
      description = "Print the steps and what stands in their way. It changes nothing.")
  boolean dryRun;

  @Option(
      names = "--yes",
      description =
          "Do not ask. If the old primary does not answer, this confirms that it is down.")
  boolean yes;

  @Option(
      names = "--switch-command",
      paramLabel = "COMMAND",
      description = "Sends the application to the new primary.")
  @Nullable String switchCommand;

  @Option(
      names = "--abandon-backlog",
      description = "Take the target as it is, without what its sinks have yet to apply.")
  boolean abandonBacklog;

  @Option(
      names = "--accept-incomplete",
      paramLabel = "DB.TABLE",
      description = "Accept that this table is half copied or diverged. Repeat it for each.")
  List<String> incomplete = new ArrayList<>();

  @Option(
      names = "--exclude",
      paramLabel = "NAME",
      split = ",",
      description = "Do not create this trigger, event or account.")
  List<String> excluded = new ArrayList<>();

  @Mixin WaitOptions waiting = new WaitOptions();

  @Override
  Exit run() throws InterruptedException, SQLException {
    result.put("sink", options.oneSink());
    PromotionOptions chosen =
        new PromotionOptions(dryRun, switchCommand, abandonBacklog, incomplete, excluded);
    Cluster cluster;
    try {
      cluster = cluster();
    } catch (Failure noSink) {
      Cluster all = Cluster.all(options.selection(), terminal);
      String primary = FinishedMove.ofDeletedSink(all, options.oneSink()).orElseThrow(() -> noSink);
      return json(result, finishedEarlier(primary));
    }
    Exit exit =
        Promotion.run(cluster, chosen, waiting.poller(terminal), this::confirm).accept(this);
    return json(result, exit);
  }

  private boolean confirm(Plan plan) {
    PlanText.show(this, plan, result);
    return yes || terminal.ask("Type yes to promote").orElse("").equalsIgnoreCase("yes");
  }

  @Override
  public Exit notBegun(Plan plan) {
    if (plan.problems().isEmpty() && !dryRun) {
      throw Failure.invalid("Nothing was changed. To confirm without being asked, give --yes.");
    }
    PlanText.show(this, plan, result);
    print(
        plan.problems().isEmpty()
            ? "Nothing stands in the way, and nothing was changed."
            : "Nothing was changed.");
    return Exit.highest(plan.problems(), Exit::of);
  }

  @Override
  public Exit finishedEarlier(String primary) {
    result.put("primary", primary);
    print("This move was finished earlier. The application belongs on " + primary + ".");
    return Exit.OK;
  }

  @Override
  public Exit promoted(PromotionOutcome.Promoted promoted) {
    result.put("primary", promoted.primary());
    result.put("old_primary", promoted.oldPrimary());
    result.put("old_primary_fenced", promoted.oldPrimaryFenced());
    result.put("complete", promoted.complete());
    result.put("further", promoted.further());
    result.put("rejoin_sinks", promoted.rejoinSinks());
    print("Promoted: the application belongs on " + promoted.primary() + ".");
    promoted.complete().forEach(sink -> print(sink.sentence()));
    SinkPosition.unevenness(promoted.complete()).ifPresent(warning -> print("Warning: " + warning));
    if (promoted.further().isEmpty()) {
      print("No other target that could be read was further.");
    }
    for (SinkPosition other : promoted.further()) {
      print(
          "Another target was further, and saves what only it has as it follows. %s"
              .formatted(other.sentence()));
    }
    if (!promoted.oldPrimaryFenced()) {
      print(
          "%s was not fenced, and may have later commits. Keep the application away from it."
              .formatted(promoted.oldPrimary()));
    }
    if (!promoted.rejoinSinks().isEmpty()) {
      print(
          "To make %s a target: lockstep follow --sink '%s'"
              .formatted(promoted.oldPrimary(), promoted.rejoinSinks().get(0)));
    }
    return Exit.OK;
  }
}
