package dev.lockstep.sink;

import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.mysql.TargetChecks;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.sink.SinkTask;

/** What must hold before the sink writes anything. */
final class SinkPreflight {

  private SinkPreflight() {}

  static List<Problem> all(SinkConfig config) {
    List<Problem> problems = new ArrayList<>(settings(config));

    if (config.topics().size() == 1) {
      problems.addAll(
          Preflight.checkKafka(
              KafkaAccess.clientConfig(config),
              kafka -> kafka.check(config.topic(), SinkTask.TOPICS_CONFIG)));
    }
    problems.addAll(
        ServerChecks.check(
            Endpoint.of(config), connection -> TargetChecks.server(connection, config)));
    return problems;
  }

  static List<Problem> settings(SinkConfig config) {
    List<Problem> problems = new ArrayList<>(config.mistakes());
    if (config.topics().size() != 1) {
      problems.add(
          new Problem(
              SinkTask.TOPICS_CONFIG,
              "Name exactly one topic: the source's. Each stream needs a sink of its own."));
    }
    if (!Settings.connectSetting(config, "transforms").isEmpty()) {
      problems.add(new Problem("transforms", "A transform can drop or change records. Remove it."));
    }
    return problems;
  }
}
