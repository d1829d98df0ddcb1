package dev.lockstep.admin;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Failures;
import java.io.IOException;
import java.sql.SQLException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Why an operation cannot go on, or something wrong that it has found, in words for an operator.
 */
public final class Failure extends Refusal {
  private static final long serialVersionUID = 1L;

  /** What a caller may want to tell apart, without reading the message. */
  public enum Kind {
    /** A server cannot be reached or has refused, or the work cannot be done for another reason. */
    ERROR,
    /** The request or a config is wrong, so trying again will not help. */
    INVALID,
    /** A target differs from its source. */
    DIVERGED,
    /** A connector has failed, or does not run. */
    NOT_RUNNING,
    TIMEOUT,
    /** A sink has arrived at its {@code stop.before.*} setting. */
    AT_STOP_POINT,
    /** A sink is too far behind, or its lag is unknown. */
    LAGGING
  }

  private final Kind kind;

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
  public Failure(Kind kind, String format, @Nullable Object... values) {
    super(String.format(format, values));
    this.kind = kind;
  }

  public static Failure of(Exception e) {
    if (e instanceof Failure failure) {
      return failure;
    } else if (e instanceof InterruptedException) {
      return new Failure(Kind.ERROR, "Interrupted.");
    } else if (e instanceof ConfigException) {
      return new Failure(Kind.INVALID, "%s", e.getMessage());
    } else if (e instanceof SQLException sql) {
      return new Failure(Kind.ERROR, "%s", Failures.describe(sql));
    } else if (e instanceof ConnectException || e instanceof IOException) {
      return new Failure(Kind.ERROR, "%s", e.getMessage());
    } else if (e instanceof RetriableException) {
      return new Failure(Kind.ERROR, "Kafka did not answer in time: %s", e.getMessage());
    } else if (e instanceof KafkaException) {
      // Other causes, such as the JAAS parser's, quote pieces of secrets.
      String cause = e.getCause() instanceof ConfigException bad ? ": " + bad.getMessage() : "";
      return new Failure(
          Kind.ERROR,
          "Kafka: %s%s. Check the connector's kafka.* settings.",
          e.getMessage(),
          cause);
    }
    return new Failure(Kind.ERROR, "%s", e);
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
