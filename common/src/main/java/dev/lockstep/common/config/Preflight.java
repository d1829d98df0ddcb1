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

  /** The {@link #problems} as Connect's validation answers with them. */
  public static Config validate(
      ConfigDef definition, Map<String, String> typed, Supplier<List<Problem>> checks) {
    Map<String, ConfigValue> values = new LinkedHashMap<>();
    for (ConfigValue value : definition.validate(withoutNulls(typed))) {
      // The problems include the definition's own errors.
      values.put(
          value.name(),
          new ConfigValue(
              value.name(), value.value(), value.recommendedValues(), new ArrayList<>()));
    }
    for (Problem problem : problems(definition, typed, checks)) {
      values.computeIfAbsent(problem.key(), ConfigValue::new).addErrorMessage(problem.message());
    }
    return new Config(new ArrayList<>(values.values()));
  }

  /** The mistakes in a config, and what the checks find unless a value is null or malformed. */
  public static List<Problem> problems(
      ConfigDef definition, Map<String, String> typed, Supplier<List<Problem>> checks) {
    Map<String, String> given = withoutNulls(typed);
    List<Problem> problems = new ArrayList<>();
    for (ConfigValue value : definition.validate(given)) {
      value.errorMessages().forEach(error -> problems.add(new Problem(value.name(), error)));
    }
    typed.keySet().stream()
        .filter(key -> !given.containsKey(key))
        .map(key -> new Problem(key, "The value is null. Give one, or leave the key out."))
        .forEach(problems::add);
    if (problems.isEmpty()) {
      problems.addAll(checks.get());
    }
    problems.addAll(UnknownKeys.in(given, definition).mistakes());
    return problems;
  }

  private static Map<String, String> withoutNulls(Map<String, String> typed) {
    Map<String, String> given = new HashMap<>(typed);
    given.values().removeIf(Objects::isNull);
    return given;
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
