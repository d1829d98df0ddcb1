package dev.lockstep.cli;

import dev.lockstep.admin.await.TableOutcome;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/** A command that runs one operation of the admin layer, and prints what it returns. */
abstract class Subcommand implements Callable<Integer> {
  final CommonOptions options = new CommonOptions();

  @SuppressWarnings("NullAway.Init") // A command runs only through its parser.
  Terminal terminal;

  abstract Exit run() throws InterruptedException, SQLException, IOException;

  @Override
  public final Integer call() throws InterruptedException, SQLException, IOException {
    return run().code();
  }

  /** The common options are added here, so that the help lists them after the command's own. */
  final CommandLine parser(Terminal terminal) {
    this.terminal = terminal;
    return new CommandLine(this).addMixin("options", options);
  }

  final Cluster cluster() throws InterruptedException {
    return options.cluster(terminal);
  }

  /** Prints a line of the result, unless the result is wanted as JSON. */
  final void print(String line) {
    if (!options.json()) {
      terminal.print(line);
    }
  }

  /** Prints the result and its exit code, if JSON is wanted. Returns that code. */
  final Exit json(Object result, Exit exit) {
    if (options.json()) {
      terminal.json(Terminal.withExitCode(result, exit));
    }
    return exit;
  }

  /** Prints what a request to the sinks has come to, as {@code verify} and {@code recopy} do. */
  final Exit report(List<TableOutcome> outcomes) {
    outcomes.forEach(each -> print(each.sink() + ": " + each.describe()));
    Exit exit = Exit.highest(outcomes, each -> each.problem().map(Exit::of).orElse(Exit.OK));
    return json(Map.of("tables", outcomes), exit);
  }
}
