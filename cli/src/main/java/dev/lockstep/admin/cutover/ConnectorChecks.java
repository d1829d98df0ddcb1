package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.config.Settings;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;

/** The checks of a cut-over that concern its sources and sinks, and need no admin account. */
final class ConnectorChecks {
  private ConnectorChecks() {}

  static Check running(Migration migration, Function<Connector, Health> health) {
    Check check = new Check("The connectors run, and the sinks can catch up at once");
    Stream.concat(migration.sources().stream(), migration.sinks().stream())
        .forEach(end -> health.apply(end).obstacle(end).ifPresent(check::refuse));
    migration.sinks().forEach(sink -> requireFit(check, sink));
    return check;
  }

  private static void requireFit(Check check, Connector sink) {
    if (!sink.list(Settings.TABLE_RENAME).isEmpty()) {
      check.refuse(
          "The %s has table.rename, so views, routines and triggers would not find their tables."
              + " Cut over to a target that keeps the names.",
          sink);
    }
    if (!sink.delay().isZero()) {
      check.refuse("The %s has apply.delay.ms, and the pause would last as long. Remove it.", sink);
    }
    if (sink.hasStopPoint()) {
      check.refuse("The %s has a stop.before.* setting. Remove it.", sink);
    }
  }

  static Check kafka(List<Connector> sinks) throws InterruptedException {
    Check check = new Check("Kafka can take the request for a checksum pass");
    try {
      for (Connector sink : sinks) {
        sink.topicExtent();
      }
    } catch (IOException | KafkaException e) {
      check.refuse(
          "The checksum pass needs Kafka. If it has another address from here, use --set"
              + " kafka.bootstrap.servers=HOST:PORT. %s",
          Failure.of(e).getMessage());
    }
    return check;
  }
}
