package dev.lockstep.cli;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.cutover.Cutover;
import dev.lockstep.admin.cutover.CutoverOptions;
import dev.lockstep.admin.cutover.CutoverOutcome;
import dev.lockstep.admin.cutover.FinishedMove;
import dev.lockstep.admin.follow.Succession;
import dev.lockstep.cli.io.Exit;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep cutover}. */
@Command(
    name = "cutover",
    description =
        "Move an application to a sink's target, with all sinks from the same server. Run it again"
            + " after an interruption.")
final class CutoverCommand extends Subcommand implements CutoverOutcome.Visitor<Exit> {
  /** What {@code --json} prints. */
  private final Map<String, Object> result = new LinkedHashMap<>();

  private boolean insideSync;

  @Option(
      names = "--dry-run",
      description = "Print the steps and what stands in their way. It changes nothing.")
  boolean dryRun;

  @Option(names = "--yes", description = "Do not ask before the first step.")
  boolean yes;

  @Option(names = "--reverse", description = "Leave the old side following the new one.")
  boolean reverse;

  @Option(
      names = "--max-pause",
      paramLabel = "TIME",
      description = "Undo all if writes have paused for this long. By default 10s.")
  Duration maxPause = Duration.ofSeconds(10);

  @Option(
      names = "--fence-command",
      paramLabel = "COMMAND",
      description = "Stops the writes to the old side, in place of super_read_only.")
  @Nullable String fenceCommand;

  @Option(
      names = "--unfence-command",
      paramLabel = "COMMAND",
      description = "Undoes --fence-command.")
  @Nullable String unfenceCommand;

  @Option(
      names = "--switch-command",
      paramLabel = "COMMAND",
      description = "Sends the application to the new side.")
  @Nullable String switchCommand;

  @Option(
      names = "--exclude",
      paramLabel = "NAME",
      split = ",",
      description = "Leave this view, routine, trigger, event or user@host alone.")
  List<String> excluded = new ArrayList<>();

  @Option(
      names = "--leave-behind",
      paramLabel = "DB[.TABLE]",
      description = "Accept that this table or database does not move. Repeat it for each.")
  List<String> leftBehind = new ArrayList<>();

  @Option(
      names = "--copy-table",
      paramLabel = "DB.TABLE",
      description = "Copy this small table of another engine, although a table list leaves it out.")
  List<String> copied = new ArrayList<>();

  @Mixin AccountOptions accounts = new AccountOptions();

  @Mixin WaitOptions waiting = new WaitOptions();

  @Override
  Exit run() throws InterruptedException, SQLException, IOException {
    result.put("sink", options.oneSink());
    CutoverOptions chosen =
        new CutoverOptions(
            dryRun,
            reverse,
            maxPause,
            fenceCommand,
            unfenceCommand,
            switchCommand,
            excluded,
            leftBehind,
            copied,
            accounts.choices());
    Cluster cluster;
    try {
      cluster = cluster();
    } catch (Failure noSink) {
      Cluster all = Cluster.all(options.selection(), terminal);
      return json(
          result,
          finishedEarlier(
              FinishedMove.ofDeletedSink(all, options.oneSink()).orElseThrow(() -> noSink)));
    }
    insideSync = cluster.isInsideSync();
    Exit exit = Cutover.run(cluster, chosen, waiting.poller(terminal), this::confirm).accept(this);
    return json(result, exit);
  }

  private boolean confirm(Plan plan) {
    PlanText.show(this, plan, result);
    return yes || terminal.ask("Type yes to cut over").orElse("").equalsIgnoreCase("yes");
  }

  @Override
  public Exit notBegun(Plan plan) {
    if (plan.problems().isEmpty() && !dryRun) {
      throw Failure.invalid("Nothing was changed. To cut over without being asked, give --yes.");
    }
    PlanText.show(this, plan, result);
    print(
        plan.problems().isEmpty()
            ? "Nothing stands in the way, and nothing was changed. A dry run compares no rows,"
                + " so step 1 may still find a difference."
            : "Nothing was changed.");
    return Exit.highest(plan.problems(), Exit::of);
  }

  @Override
  public Exit finishedEarlier(String newSide) {
    print("This cut-over was finished earlier. The application belongs on " + newSide + ".");
    return Exit.OK;
  }

  @Override
  public Exit moved(CutoverOutcome.Moved moved) {
    if (moved.pause() != null) {
      result.put("pause_ms", moved.pause().toMillis());
      print("Writes paused for " + moved.pause().toMillis() + " ms.");
    }
    Succession succession = moved.succession();
    result.put("moved_sinks", moved.sinks());
    print("Cut over: the application belongs on " + moved.newSide() + ".");
    String chosen = options.oneSink();
    succession
        .successors()
        .filter(each -> each.waysBack().containsKey(chosen))
        .forEach(each -> wayBack(moved.oldSide(), chosen, each));
    nextStep(moved).ifPresent(this::print);
    return Exit.OK;
  }

  private void wayBack(String oldSide, String chosen, Succession.Successor successor) {
    String sink = requireNonNull(successor.waysBack().get(chosen));
    result.put("reverse_sink", sink);
    result.put("reverse_source", successor.source());
    result.put("reverse_topic", successor.topic());
    print("%s follows it. To go back: lockstep cutover --sink '%s'".formatted(oldSide, sink));
  }

  private Optional<String> nextStep(CutoverOutcome.Moved moved) {
    if (insideSync) {
      return Optional.of(
          moved.succession().sources().isEmpty()
              ? "Nothing follows the new side, so you can stop lockstep sync."
              : "Keep lockstep sync running, with the same command: the new side's targets run in"
                  + " it.");
    }
    return moved.succession().feeds().isEmpty()
        ? Optional.of(
            "Delete the connectors %s, and their sources once nothing else reads their topics."
                .formatted(moved.sinks()))
        : Optional.empty();
  }
}
