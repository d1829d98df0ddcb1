package dev.lockstep.testbed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.cli.Lockstep;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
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
import java.util.stream.Stream;

/** Runs {@code lockstep} in this JVM, always against one pipeline. */
public final class Operator {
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

    List<JsonNode> json() throws IOException {
      return JSON.readerFor(JsonNode.class).<JsonNode>readValues(out()).readAll();
    }

    public Run exits(int code) {
      int actual = exit.orTimeout(3, TimeUnit.MINUTES).join();
      assertThat(actual).as("exit code, after:%n%s%s", out, err).isEqualTo(code);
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

  public Run run(String... arguments) {
    Run run = new Run();
    Terminal terminal =
        new Terminal(
            new PrintWriter(run.out, true),
            new PrintWriter(run.err, true),
            environment,
            false,
            question -> typedAtPrompt);
    String[] all = Stream.concat(Stream.of(arguments), where.stream()).toArray(String[]::new);
    run.thread = new Thread(() -> run.exit.complete(Lockstep.run(terminal, all)));
    run.thread.setDaemon(true);
    run.thread.start();
    return run;
  }
}
