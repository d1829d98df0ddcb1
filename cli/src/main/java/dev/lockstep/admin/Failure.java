package dev.lockstep.admin;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Failures;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Why an operation cannot go on, or something wrong that it has found, in words for an operator.
 */
@SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
public final class Failure extends Refusal {
  private static final long serialVersionUID = 1L;
  private static final Pattern ALLOW_LIST =
      Pattern.compile("org\\.apache\\.kafka\\.sasl\\.oauthbearer\\.allowed\\.(urls|files)");
  private static final String MISSING_JAR = " Put its jar into the lib directory of lockstep.";

  /**
   * What a caller can tell apart without the message. Failures that are joined into one take the
   * kind that is listed last.
   */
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

  public Failure(Kind kind, String format, @Nullable Object... values) {
    super(String.format(format, values));
    this.kind = kind;
  }

  public static Failure error(String format, @Nullable Object... values) {
    return new Failure(Kind.ERROR, format, values);
  }

  public static Failure invalid(String format, @Nullable Object... values) {
    return new Failure(Kind.INVALID, format, values);
  }

  public static Failure of(Exception e) {
    if (e instanceof Failure failure) {
      return failure;
    } else if (e instanceof InterruptedException) {
      return error("Interrupted.");
    } else if (e instanceof ConfigException) {
      boolean lacksClass =
          String.valueOf(e.getMessage()).matches(".*Class .* could not be found.*");
      return invalid("%s%s", e.getMessage(), lacksClass ? MISSING_JAR : "");
    } else if (e instanceof SQLException sql) {
      return error("%s", Failures.describe(sql));
    } else if (e instanceof ConnectException || e instanceof IOException) {
      return error("%s", e.getMessage());
    } else if (e instanceof RetriableException) {
      return error("Kafka did not answer in time: %s", e.getMessage());
    } else if (e instanceof KafkaException) {
      return error("Kafka: %s%s", e.getMessage(), explained(e));
    }
    return error("%s", e);
  }

  /** Names only the causes that hold no secret. Others, such as the JAAS parser's, quote them. */
  private static String explained(Exception kafka) {

    for (Throwable cause = kafka.getCause(); cause != null; cause = cause.getCause()) {
      String message = String.valueOf(cause.getMessage());
      if (cause instanceof ClassNotFoundException || cause instanceof NoClassDefFoundError) {
        return ": the class %s is missing.%s".formatted(message.replace('/', '.'), MISSING_JAR);
      } else if (message.startsWith("No LoginModule found")) {
        return ": %s.%s".formatted(message, MISSING_JAR);
      }
      Matcher property = ALLOW_LIST.matcher(message);
      if (property.find()) {
        return ": the login's URL or file is not allowed. Name it in JAVA_OPTS, as -D%s=…."
            .formatted(property.group());
      }
    }
    String cause = kafka.getCause() instanceof ConfigException bad ? ": " + bad.getMessage() : "";
    return cause + ". Check the connector's kafka.* settings.";
  }

  /** The failures' messages, as one text. */
  public static String messages(List<Failure> failures) {
    return failures.stream().map(Failure::getMessage).collect(Collectors.joining(" "));
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
