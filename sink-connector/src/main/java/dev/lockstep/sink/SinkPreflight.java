package dev.lockstep.sink;

import dev.lockstep.common.config.Findings;
import dev.lockstep.common.config.Preflight;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.ServerChecks;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.mysql.TargetChecks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkTask;

/** What must hold before the sink writes anything. */
public final class SinkPreflight {

  private SinkPreflight() {}

  /**
   * Checks a config that Connect has not seen, without Kafka. A task checks its grants on a table
   * when the stream names it; this checks them at once.
   *
   * @param captured what the source captures
   * @param tables the source's tables, as far as they are known
   */
  public static Findings check(
      Map<String, String> candidate, TableFilter captured, List<TableId> tables) {
    List<Problem> warnings = new ArrayList<>();
    List<Problem> problems =
        Preflight.problems(
            SinkConfig.definition(),
            candidate,
            () -> {
              SinkConfig config = new SinkConfig(candidate);
              List<Problem> found = new ArrayList<>(settings(config));
              found.addAll(
                  ServerChecks.check(
                      Endpoint.of(config),
                      connection -> {
                        Findings target = TargetChecks.server(connection, config, captured, tables);
                        warnings.addAll(target.warnings());
                        return target.problems();
                      }));
              return found;
            });
    return new Findings(problems, warnings);
  }

  static List<Problem> all(SinkConfig config) {
    List<Problem> problems = new ArrayList<>(settings(config));

    if (config.topics().size() == 1) {
      problems.addAll(
          Preflight.checkKafka(
              KafkaAccess.clientConfig(config),
              kafka -> kafka.check(config.topic(), SinkTask.TOPICS_CONFIG)));
    }
    if (!config.awaitsRejoin()) {
      problems.addAll(
          ServerChecks.check(
              Endpoint.of(config), connection -> TargetChecks.server(connection, config)));
    }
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
