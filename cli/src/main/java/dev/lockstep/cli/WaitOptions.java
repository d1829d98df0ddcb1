package dev.lockstep.cli;

import dev.lockstep.admin.Poller;
import dev.lockstep.cli.io.Terminal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of a command that waits. */
final class WaitOptions {
  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "Give up after this long, such as 90s or 5m. By default, never.")
  @Nullable Duration timeout;

  Poller poller(Terminal terminal) {
    return new Poller(timeout, terminal);
  }
}
