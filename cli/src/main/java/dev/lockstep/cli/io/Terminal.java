package dev.lockstep.cli.io;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import dev.lockstep.admin.Environment;
import java.io.Console;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * A command's output streams and environment. Results go to {@code out}; progress and errors go to
 * {@code err}.
 */
public final class Terminal implements Environment {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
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

  @SuppressWarnings("SystemConsoleNull") // Java 17 has no Console.isTerminal().
  private static Optional<String> askConsole(String question) {
    Console console = System.console();
    return console == null
        ? Optional.empty()
        : Optional.ofNullable(console.readPassword("%s: ", question)).map(String::new);
  }

  public PrintWriter out() {
    return out;
  }

  public PrintWriter err() {
    return err;
  }

  @Override
  public Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name));
  }

  @Override
  public Optional<String> askSecret(String question) {
    return prompt.apply(question);
  }

  public void json(Object value) {
    out.println(JSON.valueToTree(value).toString());
  }

  /** Whether the reader of {@code out} has gone, as after {@code | head}. */
  public boolean closed() {
    return out.checkError();
  }

  /** Replaces the previous screen on a terminal; elsewhere, prints below it. */
  public void screen(String text) {
    out.println(redraws ? "\u001b[H\u001b[2J" + text : text + "\n");
  }

  /** One line that is redrawn on a terminal, and repeated now and then elsewhere. */
  public void progress(String text) {
    String line = Text.line(text);
    Instant now = Instant.now();
    if (redraws) {
      // Line wrapping is turned off, since a wrapped line cannot be redrawn.
      err.print("\r\u001b[?7l" + line + "\u001b[K\u001b[?7h");
      err.flush();
      progress = line;
    } else if (!line.equals(progress) && progressShown.plus(PLAIN_PROGRESS).isBefore(now)) {
      err.println(line);
      progress = line;
      progressShown = now;
    }
  }

  public void endProgress() {
    if (redraws && !progress.isEmpty()) {
      err.print("\r\u001b[K");
      err.flush();
    }
    progress = "";
  }

  @Override
  @SuppressWarnings("SystemConsoleNull") // Java 17 has no Console.isTerminal().
  public Optional<String> ask(String question) {
    Console console = System.console();
    return console == null
        ? Optional.empty()
        : Optional.ofNullable(console.readLine("%s: ", question)).map(String::strip);
  }
}
