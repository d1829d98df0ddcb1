package dev.lockstep.admin.connect;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How Connect sees a connector and its task.
 *
 * @param failure the message from the stack trace, if the connector or its task has failed
 */
public record Health(String state, String taskState, @Nullable String failure) {
  static final Health UNKNOWN = new Health("UNKNOWN", "UNKNOWN", null);

  private static final Pattern THROWABLE =
      Pattern.compile("(?m)^(?:Caused by: )?((?:[a-z]\\w*\\.)+[A-Z][\\w$]*)(?:: |$)");

  static Health of(JsonNode status) {
    JsonNode connector = status.path("connector");
    JsonNode task = status.path("tasks").path(0);
    String failure =
        Stream.of(task, connector)
            .filter(part -> part.path("state").asText().equals("FAILED"))
            .map(part -> message(part.path("trace").asText()))
            .findFirst()
            .orElse(null);
    return new Health(
        connector.path("state").asText("UNKNOWN"), task.path("state").asText("NONE"), failure);
  }

  /** The message of the first Lockstep exception in the trace, else that of the root cause. */
  static String message(String trace) {
    String message = trace.strip();
    Matcher throwable = THROWABLE.matcher(trace);
    while (throwable.find()) {
      String words = trace.substring(throwable.end()).split("\\R\\t|\\RCaused by: ", 2)[0].strip();
      if (throwable.group(1).startsWith("dev.lockstep.")) {
        return words;
      }
      message = words.isEmpty() ? throwable.group(1) : throwable.group(1) + ": " + words;
    }
    return message;
  }

  /** Whether Connect says that no task runs, as when its worker has gone or none was created. */
  public boolean taskless() {
    return !taskState.equals("RUNNING") && !taskState.equals(UNKNOWN.taskState);
  }

  /** Whether an operator has paused or stopped the connector. */
  public boolean halted() {
    return state.equals("PAUSED") || state.equals("STOPPED");
  }

  /** Whether the connector is stopped, and its task has ended. */
  public boolean stopped() {
    return state.equals("STOPPED") && taskState.equals("NONE");
  }

  /** Says why the connector will do no work until an operator steps in, if that is so. */
  public Optional<Failure> obstacle(Connector connector) {
    if (failure != null) {
      return Optional.of(
          new Failure(Kind.NOT_RUNNING, "The %s has failed: %s", connector, failure));
    } else if (halted()) {
      return Optional.of(
          new Failure(Kind.NOT_RUNNING, "The %s is %s. Resume it first.", connector, state));
    }
    return Optional.empty();
  }
}
