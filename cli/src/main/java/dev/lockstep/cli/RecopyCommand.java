package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.await.TableRequests;
import dev.lockstep.cli.io.Exit;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep recopy}. */
@Command(
    name = "recopy",
    description = "Copy tables again, in place. Returns once the sinks have begun.")
final class RecopyCommand extends Subcommand {
  @Parameters(paramLabel = "TABLE", description = "db.table, or a table's name.")
  List<String> tables = new ArrayList<>();

  @Option(names = "--all", description = "Every table.")
  boolean all;

  @Mixin WaitOptions waiting = new WaitOptions();

  @Override
  Exit run() throws InterruptedException {
    if (all != tables.isEmpty()) {
      throw Failure.invalid("Either name the tables to copy again, or give --all.");
    }
    return report(new TableRequests(cluster(), waiting.poller(terminal)).recopy(tables));
  }
}
