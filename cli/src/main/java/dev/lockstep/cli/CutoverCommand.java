package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.cutover.Cutover;
import dev.lockstep.admin.cutover.CutoverOptions;
import dev.lockstep.admin.cutover.CutoverOutcome;
import dev.lockstep.admin.cutover.Plan;
import dev.lockstep.admin.cutover.ReverseNames;
import dev.lockstep.cli.io.Exit;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep cutover}. */
@Command(
    name = "cutover",
    description = "Move an application to a sink's target. Run it again after an interruption.")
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
      description = "Leave this view, routine, trigger or event alone.")
  List<String> excluded = new ArrayList<>();

  @Option(
      names = "--leave-behind",
      paramLabel = "DB.TABLE",
      description = "Accept that the sink does not replicate this table. Repeat it for each.")
  List<String> leftBehind = new ArrayList<>();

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
            leftBehind);
    Cluster cluster = cluster();
    insideSync = cluster.isInsideSync();
    Exit exit = Cutover.run(cluster, chosen, waiting.poller(terminal), this::confirm).accept(this);
    return json(result, exit);
  }

  private boolean confirm(Plan plan) {
    show(plan);
    return yes || terminal.ask("Type yes to cut over").orElse("").equalsIgnoreCase("yes");
  }

  private void show(Plan plan) {
    List<String> steps = plan.steps();
    List<String> problems = plan.problems().stream().map(Failure::getMessage).toList();
    result.putAll(Map.of("steps", steps, "warnings", plan.warnings(), "problems", problems));
    IntStream.range(0, steps.size()).forEach(i -> print("%2d. %s".formatted(i + 1, steps.get(i))));
    plan.warnings().forEach(warning -> print("Warning: " + warning));
    problems.forEach(problem -> print("Problem: " + problem));
  }

  @Override
  public Exit notBegun(Plan plan) {
    if (plan.problems().isEmpty() && !dryRun) {
      throw Failure.invalid("Nothing was changed. To cut over without being asked, give --yes.");
    }
    show(plan);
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
    print(
        "Cut over: the application belongs on %s. %s".formatted(moved.newSide(), nextStep(moved)));
    ReverseNames back = moved.reverse();
    if (back != null) {
      result.put("reverse_sink", back.sink());
      result.put("reverse_source", back.source());
      result.put("reverse_topic", back.topic());
      print(
          "%s follows it. To go back: lockstep cutover --sink '%s'"
              .formatted(moved.oldSide(), back.sink()));
    }
    return Exit.OK;
  }

  private String nextStep(CutoverOutcome.Moved moved) {
    if (!insideSync) {
      return "Delete connector '%s', and '%s' once nothing else reads its topic."
          .formatted(moved.sink(), moved.source());
    }
    return moved.reverse() == null
        ? "Stop lockstep sync, unless it has other targets."
        : "Keep lockstep sync running, with the same command: the way back runs in it.";
  }
}
