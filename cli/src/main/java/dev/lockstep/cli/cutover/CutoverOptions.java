package dev.lockstep.cli.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the user has chosen for a cut-over. */
final class CutoverOptions {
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

  void validate() {
    if ((fenceCommand == null) != (unfenceCommand == null)) {
      throw new Failure(Kind.INVALID, "--fence-command and --unfence-command go together.");
    }
    if (maxPause.isZero() || maxPause.isNegative()) {
      throw new Failure(Kind.INVALID, "--max-pause must be above zero.");
    }
  }
}
