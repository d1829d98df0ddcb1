package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.accounts.AccountChoices;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the operator has chosen for a cut-over.
 *
 * @param dryRun whether to return the plan and change nothing
 * @param reverse whether the old side is to follow the new one afterwards
 * @param maxPause how long writes may pause before all is undone
 * @param fenceCommand a shell command that stops the old side's writes; null for super_read_only
 * @param switchCommand a shell command that sends the application to the new side
 * @param excluded the views, routines, triggers, events and accounts to leave alone
 * @param leftBehind the databases and the tables, as {@code db.table}, that need not move
 * @param copied the tables of other engines to copy, although a table list leaves them out
 */
public record CutoverOptions(
    boolean dryRun,
    boolean reverse,
    Duration maxPause,
    @Nullable String fenceCommand,
    @Nullable String unfenceCommand,
    @Nullable String switchCommand,
    List<String> excluded,
    List<String> leftBehind,
    List<String> copied,
    AccountChoices accounts) {
  public CutoverOptions {
    if ((fenceCommand == null) != (unfenceCommand == null)) {
      throw Failure.invalid("--fence-command and --unfence-command go together.");
    }
    if (maxPause.isZero() || maxPause.isNegative()) {
      throw Failure.invalid("--max-pause must be above zero.");
    }
  }

  boolean fencesByCommand() {
    return fenceCommand != null;
  }
}
