package dev.lockstep.testbed.checksum;

import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.state.StateRow;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** What an operator does to a pipeline, and sees of it. */
final class Operator {
  private Operator() {}

  /** Asks for one checksum pass over every table. */
  static void requestPass(Pipeline pipeline) throws IOException, InterruptedException {
    Map<String, Object> client = Map.of("bootstrap.servers", pipeline.kafka().bootstrap());
    List<Request.Need> all = List.of(Request.Need.whole(Request.Kind.CHECKSUM, null));
    try (RequestSender sender = new RequestSender(client, pipeline.topic())) {
      sender.send(new Request(null, Request.OPERATOR, false, all));
    }
  }

  static long metric(Pipeline pipeline, Connector connector, String name) {
    String bean = "lockstep:connector=" + connector.name() + ",*";
    return (long) pipeline.worker().jmx().number(bean, name);
  }

  static long topicEnd(Pipeline pipeline) throws ExecutionException, InterruptedException {
    TopicPartition partition = new TopicPartition(pipeline.topic(), 0);
    return pipeline
        .kafka()
        .admin()
        .listOffsets(Map.of(partition, OffsetSpec.latest()))
        .partitionResult(partition)
        .get()
        .offset();
  }

  /** Waits until a table's row of {@code table_status} is so, and gives that row. */
  static StateRow awaitStatus(
      Pipeline pipeline, Sink sink, String table, Predicate<StateRow> expected) {
    AtomicReference<StateRow> seen = new AtomicReference<>();
    pipeline.await(
        sink.database() + "." + table + " has the expected status",
        () -> {
          seen.set(sink.tableStatus().get(table));
          return seen.get() != null && expected.test(seen.get());
        });
    return seen.get();
  }

  static Predicate<StateRow> verifiedAfter(long repairs) {
    return row -> row.text("state").equals("verified") && row.number("repairs") >= repairs;
  }
}
