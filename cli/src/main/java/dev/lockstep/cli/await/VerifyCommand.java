package dev.lockstep.cli.await;

import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.common.stream.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code lockstep verify}. */
@Command(
    name = "verify",
    description = "Compare tables with the source now, and report the outcome.")
public final class VerifyCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(paramLabel = "TABLE", description = "db.table, or a table's name. By default, all.")
  List<String> tables = new ArrayList<>();

  @Mixin WaitOptions waitOptions = new WaitOptions();
  @Mixin CommonOptions options = new CommonOptions();

  public VerifyCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    return new Operation(terminal, waitOptions, Request.Kind.CHECKSUM).run(options, tables);
  }
}
