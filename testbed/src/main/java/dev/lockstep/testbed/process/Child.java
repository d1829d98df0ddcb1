package dev.lockstep.testbed.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A process that writes to a log file and cannot outlive this JVM. */
public final class Child implements Running {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  // The pipe that it reads closes when this JVM ends, even by SIGKILL, which runs no shutdown hook.
  private static final String WATCHDOG = "trap '' INT TERM HUP; read -r line; kill -9 \"$1\"";

  private final String name;
  private final Process process;
  private final Path log;

  private Child(String name, Process process, Path log) {
    this.name = name;
    this.process = process;
    this.log = log;
  }

  public static Child start(String name, List<String> command, Path log) {
    return start(name, new ProcessBuilder(command), log);
  }

  public static Child start(String name, ProcessBuilder builder, Path log) {
    try {
      Process process =
          builder.redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile())).start();
      Process watchdog =
          new ProcessBuilder("sh", "-c", WATCHDOG, "watchdog", Long.toString(process.pid()))
              .redirectErrorStream(true)
              .redirectOutput(Redirect.DISCARD)
              .start();
      var unused = process.onExit().thenRun(watchdog::destroyForcibly);
      return new Child(name, process, log);
    } catch (IOException e) {
      throw new UncheckedIOException("Could not start " + name, e);
    }
  }

  @Override
  public long pid() {
    return process.pid();
  }

  /** Waits for the process to end. */
  public int exitCode() {
    return process.onExit().join().exitValue();
  }

  /** Waits for the process to end, and throws with the end of its log if it failed. */
  public void awaitSuccess() {
    int status = exitCode();
    if (status != 0) {
      throw failure("failed with status " + status);
    }
  }

  @Override
  public void awaitReady(BooleanSupplier ready) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!ready.getAsBoolean()) {
      if (endsWithin(Duration.ofMillis(50))) {
        throw failure("ended with status " + process.exitValue() + " while starting");
      }
      if (System.nanoTime() - deadline > 0) {
        kill();
        throw failure("was not ready after " + PATIENCE.toSeconds() + " s");
      }
    }
  }

  @Override
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void stop() {
    process.destroy();
    awaitEnd();
  }

  /** Waits for a process that was told to stop. */
  public void awaitEnd() {
    if (!endsWithin(PATIENCE)) {
      kill();
      throw failure("did not stop within " + PATIENCE.toSeconds() + " s");
    }
  }

  /** Sends a signal by its name, such as {@code STOP}. */
  public void signal(String signal) {
    List<String> command =
        List.of("sh", "-c", "kill -s \"$1\" \"$2\"", "kill", signal, Long.toString(pid()));
    start("kill -s " + signal, command, log).awaitSuccess();
  }

  public String log() {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean endsWithin(Duration time) {
    try {
      return process.waitFor(time.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      kill();
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting for " + name, e);
    }
  }

  private IllegalStateException failure(String what) {
    List<String> lines = log().lines().toList();
    String tail = String.join("\n", lines.subList(Math.max(0, lines.size() - 20), lines.size()));
    return new IllegalStateException(name + " " + what + ". The end of " + log + ":\n" + tail);
  }
}
