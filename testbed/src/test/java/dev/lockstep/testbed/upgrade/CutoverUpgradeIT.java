package dev.lockstep.testbed.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Today's command line on a cut-over that a release left past its point of no return. */
class CutoverUpgradeIT {
  static final String SCENARIO = "cutover";

  @AutoClose private final MySqlServer old = MySqlServer.start();
  @AutoClose private final MySqlServer next = MySqlServer.start();

  static List<String> releases() throws IOException {
    return Fixture.releasesWith(SCENARIO);
  }

  @ParameterizedTest
  @MethodSource("releases")
  void aRerunFinishesItAndTheOldSideFollows(String release) throws Exception {
    Fixture fixture = new Fixture(release, SCENARIO);
    try (Pipeline pipeline = Pipeline.named(fixture.database(), old, next, Shared.worker())) {
      restore(fixture, pipeline);
      String sink = pipeline.sink().connector().name();
      String copy = pipeline.sink().database();
      assertThat(pipeline.start().awaitSinkFailure()).contains("was released");
      Operator operator = Operator.ofWorker(pipeline.worker()).asAdmin("root", "");
      assertThat(operator.run("cutover", "--sink", sink).exits(2).err())
          .contains("--switch-command");

      try {
        String write =
            "%s -e 'INSERT INTO %s.orders (total) VALUES (40)'"
                .formatted(next.clientCommand(), copy);
        operator.run("cutover", "--sink", sink, "--switch-command", write).exits(0);
        operator.run("wait", "--verified", "--sink", sink + "-reverse").exits(0);

        assertThat(next.column("SELECT order_id FROM " + copy + ".audit ORDER BY 1"))
            .containsExactly("1", "2", "3", "4");
        Comparison.of(old, pipeline.database(), next, copy).requireEqual();
        assertThat(List.of(old, next))
            .map(server -> server.value("SELECT status FROM information_schema.events"))
            .containsExactly("DISABLED", "ENABLED");
        assertThat(operator.run("cutover", "--sink", sink).exits(0).out())
            .contains("finished earlier");
      } finally {
        deleteConnectorsOf(sink + "-reverse");
      }
    }
  }

  private void restore(Fixture fixture, Pipeline pipeline) throws Exception {
    old.execute("GRANT CONNECTION_ADMIN ON *.* TO " + Account.SINK.user());
    new Restorer(fixture, pipeline).restore();
    old.execute("SET PERSIST super_read_only = ON");
    // The rerun waits until the new side's clock has passed this time, which another clock gave.
    next.execute(
        "UPDATE _lockstep.cutover SET detail = REPLACE(detail, detail->>'$.drainedMillis', 1)");
    Map<String, String> journal =
        next.query("SELECT step, detail->>'$.position' AS position FROM _lockstep.cutover").get(0);
    assertThat(journal).containsEntry("step", "RELEASED");
    Restorer.impersonate(next, journal.get("position"));
  }

  private static void deleteConnectorsOf(String prefix) {
    Shared.worker()
        .client()
        .request("GET", "/connectors", null)
        .valueStream()
        .map(name -> name.asText())
        .filter(name -> name.startsWith(prefix))
        .forEach(Shared.worker().client()::delete);
  }
}
