package dev.lockstep.testbed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.cli.Lockstep;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.server.Account;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs {@code lockstep} in this JVM, always against one pipeline. */
public final class Operator {
  public static final int KILLED = 137;

  private static final ObjectMapper JSON = new ObjectMapper();

  /** A command that is under way or has ended. */
  public static final class Run implements AutoCloseable {
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();
    private final CompletableFuture<Integer> exit = new CompletableFuture<>();
    private Thread thread;

    public String out() {
      return out.toString();
    }

    public String err() {
      return err.toString();
    }

    /** All that it prints, whatever its exit code. */
    public String output() {
      exit.orTimeout(3, TimeUnit.MINUTES).join();
      return out() + err();
    }

    public List<JsonNode> json() throws IOException {
      return JSON.readerFor(JsonNode.class).<JsonNode>readValues(out()).readAll();
    }

    public boolean hasEnded() {
      return exit.isDone();
    }

    public int exitCode() {
      return exit.orTimeout(3, TimeUnit.MINUTES).join();
    }

    public Run exits(int code) {
      return exitsWithOneOf(List.of(code));
    }

    public Run exitsWithOneOf(List<Integer> codes) {
      assertThat(exitCode()).as("exit code, after:%n%s%s", out, err).isIn(codes);
      assertThat(out() + err()).doesNotContain(Account.SOURCE.password(), Account.SINK.password());
      return this;
    }

    @Override
    public void close() {
      thread.interrupt();
    }
  }

  final Map<String, String> environment = new HashMap<>();
  Optional<String> typedAtPrompt = Optional.empty();
  private final List<String> where;

  private Operator(List<String> where) {
    this.where = where;
  }

  public static Operator of(Pipeline pipeline) {
    return new Operator(
        List.of("--connect=" + pipeline.worker().client().url(), "--topic=" + pipeline.topic()));
  }

  /** One who has the connectors' files as they are configured now, and no REST API. */
  public static Operator withFiles(Path directory, Connector... connectors) throws IOException {
    List<String> files = new ArrayList<>();
    for (Connector connector : connectors) {
      Path file = Files.createTempFile(directory, "connector", ".json");
      JSON.writeValue(
          file.toFile(), Map.of("name", connector.name(), "config", connector.config()));
      files.add("--config=" + file);
    }
    return new Operator(files);
  }

  public Operator with(Map<String, String> variables) {
    environment.putAll(variables);
    return this;
  }

  /** The account that {@code objects} and {@code cutover} use on both servers. */
  public Operator asAdmin(String user, String password) {
    for (String side : List.of("SOURCE", "TARGET")) {
      environment.put("LOCKSTEP_" + side + "_ADMIN_USER", user);
      environment.put("LOCKSTEP_" + side + "_ADMIN_PASSWORD", password);
    }
    return this;
  }

  public static Operator ofDirectory(Path directory) {
    return new Operator(List.of("--dir=" + directory));
  }

  public static Operator ofWorker(ConnectWorker worker) {
    return new Operator(List.of("--connect=" + worker.client().url()));
  }

  /** One who works with the {@code sync} in this directory. */
  public static Operator ofSync(Path directory) {
    return new Operator(List.of("--dir=" + directory));
  }

  public Run run(String... arguments) {
    return runWatching(line -> {}, arguments);
  }

  /** Ends the command as SIGKILL would, with no handler run, when it reports this step. */
  public Run runUntilKilledAt(String step, String... arguments) {
    return runWatching(
        line -> {
          if (line.startsWith(step)) {
            throw new Killed();
          }
        },
        arguments);
  }

  private static final class Killed extends Error {
    private static final long serialVersionUID = 1L;
  }

  /** The command waits for {@code watcher}, which gets each line of its progress. */
  public Run runWatching(Consumer<String> watcher, String... arguments) {
    Run run = new Run();
    PrintWriter err =
        new PrintWriter(run.err, true) {
          @Override
          public void println(String line) {
            super.println(line);
            watcher.accept(line);
          }
        };
    Terminal terminal =
        new Terminal(
            new PrintWriter(run.out, true), err, environment, false, question -> typedAtPrompt);
    String[] all = Stream.concat(Stream.of(arguments), where.stream()).toArray(String[]::new);
    run.thread = new Thread(() -> run.exit.complete(Lockstep.run(terminal, all)));
    run.thread.setDaemon(true);
    run.thread.setUncaughtExceptionHandler(
        (thread, e) -> {
          if (e instanceof Killed) {
            run.exit.complete(KILLED);
          } else {
            run.exit.completeExceptionally(e);
          }
        });
    run.thread.start();
    return run;
  }
}
