package dev.lockstep.cli.io;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import dev.lockstep.admin.Environment;
import dev.lockstep.admin.Progress;
import java.io.Console;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A command's output streams and environment. Results go to {@code out}; progress and errors go to
 * {@code err}.
 */
public final class Terminal implements Environment, Progress {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .configure(EnumFeature.WRITE_ENUMS_TO_LOWERCASE, true)
          .registerModule(
              new SimpleModule().addSerializer(Instant.class, ToStringSerializer.instance));
  private static final Duration PLAIN_PROGRESS = Duration.ofSeconds(2);

  private final PrintWriter out;
  private final PrintWriter err;
  private final Map<String, String> environment;
  private final boolean redraws;
  private final Function<String, Optional<String>> prompt;
  private String progress = "";
  private Instant progressShown = Instant.MIN;

  /** {@code prompt} asks for a secret, and returns empty when there is no console. */
  public Terminal(
      PrintWriter out,
      PrintWriter err,
      Map<String, String> environment,
      boolean redraws,
      Function<String, Optional<String>> prompt) {
    this.out = out;
    this.err = err;
    this.environment = environment;
    this.redraws = redraws;
    this.prompt = prompt;
  }

  public static Terminal system() {
    return system(System.getenv());
  }

  public static Terminal system(Map<String, String> environment) {
    return new Terminal(
        new PrintWriter(System.out, true, StandardCharsets.UTF_8),
        new PrintWriter(System.err, true, StandardCharsets.UTF_8),
        environment,
        Boolean.getBoolean("terminal"),
        Terminal::askConsole);
  }

  private static Optional<String> askConsole(String question) {
    return console().map(console -> console.readPassword("%s: ", question)).map(String::new);
  }

  private static Optional<Console> console() {
    return Optional.ofNullable(System.console());
  }

  public PrintWriter out() {
    return out;
  }

  public PrintWriter err() {
    return err;
  }

  @Override
  public Map<String, String> variables() {
    return environment;
  }

  @Override
  public Optional<String> askSecret(String question) {
    return prompt.apply(question);
  }

  /** Prints one line of a result. */
  public void print(String text) {
    endProgress();
    out.println(Text.line(text));
  }

  @Override
  public void note(String message) {
    endProgress();
    err.println(Text.line(message));
  }

  /** As {@link #note}, but keeps the lines apart, so that a statement in them can be copied. */
  public void explain(String message) {
    endProgress();
    err.println(message.strip().lines().map(Text::line).collect(Collectors.joining("\n    ")));
  }

  public void json(Object value) {
    endProgress();
    out.println(JSON.valueToTree(value).toString());
  }

  /** The JSON object of a record or a map, with the exit code as its last field. */
  public static ObjectNode withExitCode(Object value, Exit exit) {
    return JSON.<ObjectNode>valueToTree(value).put("exit_code", exit.code());
  }

  /** Whether the reader of {@code out} has gone, as after {@code | head}. */
  public boolean closed() {
    return out.checkError();
  }

  /** Replaces the previous screen on a terminal; elsewhere, prints below it. */
  public void screen(List<String> lines) {
    String text = lines.stream().map(Text::line).collect(Collectors.joining("\n"));
    out.println(redraws ? "\u001b[H\u001b[2J" + text : text + "\n");
  }

  /** Redraws one line on a terminal. Elsewhere it prints a new line at most every two seconds. */
  @Override
  public void working(String text) {
    String line = Text.line(text);
    Instant now = Instant.now();
    if (redraws) {
      redraw(List.of(line));
    } else if (!line.equals(progress) && progressShown.plus(PLAIN_PROGRESS).isBefore(now)) {
      err.println(line);
      progress = line;
      progressShown = now;
    }
  }

  /** Whether both streams go to a terminal, on which {@link #redraw} works. */
  public boolean redraws() {
    return redraws;
  }

  /** Replaces the lines of progress at the terminal's bottom. */
  public void redraw(List<String> lines) {
    String erased = erasure();
    progress = lines.stream().map(Text::line).collect(Collectors.joining("\n"));
    // Line wrapping is turned off, since a wrapped line cannot be redrawn.
    err.print(erased + "\u001b[?7l" + progress + "\u001b[?7h");
    err.flush();
  }

  private void endProgress() {
    if (redraws && !progress.isEmpty()) {
      err.print(erasure());
      err.flush();
    }
    progress = "";
  }

  /** Erases the lines of progress from the last up, and leaves the cursor where they began. */
  private String erasure() {
    int above = (int) progress.chars().filter(c -> c == '\n').count();
    return "\r\u001b[K" + "\u001b[A\u001b[K".repeat(above);
  }

  @Override
  public Optional<String> ask(String question) {
    endProgress();
    return console().map(console -> console.readLine("%s: ", question)).map(String::strip);
  }
}
