package dev.lockstep.cli;

import dev.lockstep.admin.await.TableRequests;
import dev.lockstep.cli.io.Exit;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code lockstep verify}. */
@Command(
    name = "verify",
    description = "Compare tables with the source now, and report the outcome.")
final class VerifyCommand extends Subcommand {
  @Parameters(paramLabel = "TABLE", description = "db.table, or a table's name. By default, all.")
  List<String> tables = new ArrayList<>();

  @Mixin WaitOptions waiting = new WaitOptions();

  @Override
  Exit run() throws InterruptedException {
    return report(new TableRequests(cluster(), waiting.poller(terminal)).verify(tables));
  }
}
