package dev.lockstep.common.task;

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

/**
 * Reports problems on their config keys when a connector is validated, and stops a task on them.
 */
public final class Preflight {
  private Preflight() {}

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
    for (Problem problem : problems) {
      values.computeIfAbsent(problem.key(), ConfigValue::new).addErrorMessage(problem.message());
    }
    return new Config(new ArrayList<>(values.values()));
  }

  public static List<Problem> checkTopic(
      Map<String, Object> clientConfig, String topic, String key) {
    try (KafkaAccess kafka = new KafkaAccess(clientConfig)) {
      return kafka.check(topic, key);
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
