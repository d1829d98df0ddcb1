package dev.lockstep.common.config;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Problem;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports problems on their config keys when a connector is validated, and stops a task on them.
 */
public final class Preflight {
  private static final Logger LOG = LoggerFactory.getLogger(Preflight.class);

  private Preflight() {}

  @FunctionalInterface
  public interface KafkaChecks {
    List<Problem> run(KafkaAccess kafka) throws IOException, InterruptedException;
  }

  /** Runs the checks unless a value is null or malformed. */
  public static Config validate(
      ConfigDef definition, Map<String, String> typed, Supplier<List<Problem>> checks) {
    Map<String, String> given = new HashMap<>(typed);
    given.values().removeIf(Objects::isNull);
    Map<String, ConfigValue> values = new LinkedHashMap<>();
    definition.validate(given).forEach(value -> values.put(value.name(), value));
    List<Problem> problems =
        typed.keySet().stream()
            .filter(key -> !given.containsKey(key))
            .map(key -> new Problem(key, "The value is null. Give one, or leave the key out."))
            .toList();
    if (problems.isEmpty()
        && values.values().stream().allMatch(value -> value.errorMessages().isEmpty())) {
      problems = checks.get();
    }
    List<Problem> mistakes = UnknownKeys.in(given, definition).mistakes();
    for (Problem problem : Stream.concat(problems.stream(), mistakes.stream()).toList()) {
      values.computeIfAbsent(problem.key(), ConfigValue::new).addErrorMessage(problem.message());
    }
    return new Config(new ArrayList<>(values.values()));
  }

  /**
   * Stops a task on the keys that validation rejects. A stored config can have them, as one from an
   * earlier version can.
   */
  public static void checkKeys(ConfigDef definition, Map<String, String> stored) {
    UnknownKeys unknown = UnknownKeys.in(stored, definition);
    require(unknown.mistakes());
    if (!unknown.others().isEmpty()) {
      LOG.warn("Lockstep does not know these keys, and ignores them: {}", unknown.others());
    }
  }

  public static List<Problem> checkKafka(Map<String, Object> clientConfig, KafkaChecks checks) {
    try (KafkaAccess kafka = new KafkaAccess(clientConfig)) {
      return checks.run(kafka);
    } catch (IOException | KafkaException e) {
      String cause = e.getCause() instanceof KafkaException ? ": " + e.getCause().getMessage() : "";
      return List.of(new Problem(KafkaAccess.BOOTSTRAP_SERVERS, e.getMessage() + cause));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ConnectException(e);
    }
  }

  public static void require(List<Problem> problems) {
    if (!problems.isEmpty()) {
      throw new Refusal(
          problems.stream()
              .map(problem -> problem.key() + ": " + problem.message())
              .collect(Collectors.joining("\n")));
    }
  }
}
