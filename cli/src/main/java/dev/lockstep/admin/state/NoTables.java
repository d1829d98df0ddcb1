package dev.lockstep.admin.state;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.stream.TopicExtent;
import java.io.IOException;
import org.apache.kafka.common.KafkaException;

/**
 * Says why a sink replicates no table. Such a sink would otherwise count as copied and verified.
 */
public final class NoTables {
  private NoTables() {}

  public static Failure explain(SinkSnapshot snapshot) throws InterruptedException {
    Connector sink = snapshot.sink();
    if (snapshot.released()) {
      return new Failure(Kind.NOT_RUNNING, "The %s was released, and writes no more.", sink);
    } else if (snapshot.listed()) {
      return Failure.invalid(
          "The %s replicates no table. Check table.include.list and table.exclude.list on the sink"
              + " and the source, and the source's database.include.list. Table patterns must match"
              + " all of db.table, by the source's names.",
          sink);
    }
    return Failure.error("The %s has no list of tables yet. %s", sink, cause(sink));
  }

  private static String cause(Connector sink) throws InterruptedException {
    try {
      TopicExtent extent = sink.topicExtent();
      if (extent != null && extent.end() > 0) {
        return "Run lockstep wait first; if that lasts, read the logs of the source and the sink.";
      }
      return "Its topic '%s' %s. Start the source, or check that `topics` is the source's `topic`."
          .formatted(sink.topic(), extent == null ? "does not exist" : "is empty");
    } catch (IOException | KafkaException e) {
      return "Whether its topic exists is unknown. " + Failure.of(e).getMessage();
    }
  }
}
