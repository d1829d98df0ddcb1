package dev.lockstep.sync;

import dev.lockstep.common.config.Findings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.sink.SinkPreflight;
import dev.lockstep.source.SourceSurvey;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/**
 * Runs the connectors' own checks of their configs and servers, before there is a Kafka. The
 * configs must hold the passwords themselves, and no placeholders for them.
 */
public final class SyncChecks {
  private final SourceSurvey source;

  private SyncChecks(SourceSurvey source) {
    this.source = source;
  }

  /** Checks the source. {@code firstStart} says that it has no stream yet. */
  public static SyncChecks of(Map<String, String> sourceConfig, boolean firstStart) {
    return new SyncChecks(SourceSurvey.of(sourceConfig, firstStart));
  }

  public Findings source() {
    return source.findings();
  }

  /** Checks a target, with the grants for the tables that it would get from this source. */
  public Findings target(Map<String, String> sinkConfig) {
    return SinkPreflight.check(sinkConfig, source.scope(), source.tables());
  }

  /**
   * Runs a problem's statements on the connector's server. Check again afterwards: a changed
   * setting does not reach the writers that are connected, and the checks then name those.
   */
  public static void fix(Map<String, String> config, Problem problem) throws SQLException {
    AbstractConfig server = new AbstractConfig(Endpoint.define(new ConfigDef()), config, false);
    try (Connection connection = Endpoint.of(server).connect()) {
      for (String statement : problem.statements()) {
        Queries.execute(connection, statement);
      }
    }
  }
}
