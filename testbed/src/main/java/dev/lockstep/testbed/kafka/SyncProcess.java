package dev.lockstep.testbed.kafka;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** {@code lockstep sync} as a child process, started by the launcher that users run. */
public final class SyncProcess implements AutoCloseable {
  /** The environment that gives {@link Account}'s passwords. */
  public static final Map<String, String> PASSWORDS =
      Map.of(
          "LOCKSTEP_SOURCE_DATABASE_PASSWORD", Account.SOURCE.password(),
          "LOCKSTEP_SINK_DATABASE_PASSWORD", Account.SINK.password());

  // A shell's background job ignores SIGINT, and so would its children.
  private static final String HEEDING_SIGINT =
      "env --default-signal=INT true 2>/dev/null && exec env --default-signal=INT \"$@\"; exec"
          + " \"$@\"";

  private final Child child;

  private SyncProcess(Child child) {
    this.child = child;
  }

  /** Returns at once. The process has {@link #PASSWORDS} in its environment. */
  public static SyncProcess start(Path directory, String... arguments) {
    return start(directory, PASSWORDS, List.of(arguments));
  }

  /** {@code environment} gives the passwords, and may give {@code JAVA_OPTS}. */
  public static SyncProcess start(
      Path directory, Map<String, String> environment, List<String> arguments) {
    List<String> all = new ArrayList<>(List.of("--dir", directory.toString()));
    all.addAll(arguments);
    return startBy(launcher(), environment, all);
  }

  /** Runs {@code sync} with just these arguments, by any launcher, such as an archive's. */
  public static SyncProcess startBy(
      Path launcher, Map<String, String> environment, List<String> arguments) {
    Path workingDirectory = Directories.fresh("sync");
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-c", HEEDING_SIGINT, "sh", launcher.toString(), "sync")
            .directory(workingDirectory.toFile());
    builder.command().addAll(arguments);
    builder.environment().keySet().removeIf(name -> name.startsWith("LOCKSTEP_"));
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().putAll(environment);
    return new SyncProcess(
        Child.start("lockstep sync", builder, workingDirectory.resolve("output.log")));
  }

  public static Path launcher() {
    return Directories.project().resolve("cli/target/lockstep/bin/lockstep");
  }

  /** A URL without a password. {@code databases} is a list with commas, or empty. */
  public static String url(MySqlServer server, Account account, String databases) {
    return "mysql://%s@%s:%d/%s".formatted(account.user(), Ports.HOST, server.port(), databases);
  }

  public long pid() {
    return child.pid();
  }

  /** All that it has printed so far, on both streams. */
  public String output() {
    return child.log();
  }

  public void awaitOutput(String text) {
    await(() -> output().contains(text));
  }

  /** Throws with the end of the output if the process ends first, or three minutes pass. */
  public void await(BooleanSupplier condition) {
    child.awaitReady(condition);
  }

  /** Waits for the process to end, however long that takes. */
  public int exitCode() {
    return child.exitCode();
  }

  /** Sends SIGINT, and returns the exit code. */
  public int ctrlC() {
    child.signal("INT");
    child.awaitEnd();
    return exitCode();
  }

  /** Sends SIGTERM, and returns the exit code. */
  public int stop() {
    child.stop();
    return exitCode();
  }

  /** SIGKILL. */
  public void kill() {
    child.kill();
  }

  @Override
  public void close() {
    kill();
  }
}
