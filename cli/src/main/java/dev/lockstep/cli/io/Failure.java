package dev.lockstep.cli.io;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Failures;
import java.io.IOException;
import java.sql.SQLException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Ends a command with one line and an exit code. */
public final class Failure extends Refusal {
  private static final long serialVersionUID = 1L;

  private final Exit exit;

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
  public Failure(Exit exit, String format, @Nullable Object... values) {
    super(String.format(format, values));
    this.exit = exit;
  }

  public static Failure of(Exception e) {
    if (e instanceof Failure failure) {
      return failure;
    } else if (e instanceof InterruptedException) {
      return new Failure(Exit.ERROR, "Interrupted.");
    } else if (e instanceof ConfigException) {
      return new Failure(Exit.USAGE, "%s", e.getMessage());
    } else if (e instanceof SQLException sql) {
      return new Failure(Exit.ERROR, "%s", Failures.describe(sql));
    } else if (e instanceof ConnectException || e instanceof IOException) {
      return new Failure(Exit.ERROR, "%s", e.getMessage());
    } else if (e instanceof RetriableException) {
      return new Failure(Exit.ERROR, "Kafka did not answer in time: %s", e.getMessage());
    } else if (e instanceof KafkaException) {
      // Other causes, such as the JAAS parser's, quote pieces of secrets.
      String cause = e.getCause() instanceof ConfigException bad ? ": " + bad.getMessage() : "";
      return new Failure(
          Exit.ERROR,
          "Kafka: %s%s. Check the connector's kafka.* settings.",
          e.getMessage(),
          cause);
    }
    return new Failure(Exit.ERROR, "%s", e);
  }

  public Exit exit() {
    return exit;
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
