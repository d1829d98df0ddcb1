package dev.lockstep.cli.await;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.common.stream.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep recopy}. */
@Command(
    name = "recopy",
    description = "Copy tables again, in place. Returns once the sinks have begun.")
public final class RecopyCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(paramLabel = "TABLE", description = "db.table, or a table's name.")
  List<String> tables = new ArrayList<>();

  @Option(names = "--all", description = "Every table.")
  boolean all;

  @Mixin WaitOptions waitOptions = new WaitOptions();
  @Mixin CommonOptions options = new CommonOptions();

  public RecopyCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    if (all != tables.isEmpty()) {
      throw new Failure(Kind.INVALID, "Either name the tables to copy again, or give --all.");
    }
    return new Operation(terminal, waitOptions, Request.Kind.RECOPY).run(options, tables);
  }
}
