package dev.lockstep.cli;

import dev.lockstep.cli.io.Terminal;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** {@code lockstep completion}. */
@Command(name = "completion", description = "Print a completion script for bash and zsh.")
final class CompletionCommand implements Runnable {
  private final Terminal terminal;

  CompletionCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    terminal.out().println(AutoComplete.bash("lockstep", Lockstep.commands(terminal)));
  }
}
