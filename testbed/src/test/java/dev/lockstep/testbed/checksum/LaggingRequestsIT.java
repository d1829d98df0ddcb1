package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.workload.Numbers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The requests of sinks that stay at the topic's start, as one with a long delay does. */
class LaggingRequestsIT {
  private final Pipeline pipeline = Pipeline.create();

  @Test
  void eachRepairIsServedOnceAndTheFirstCopyIsNotRepeatedEvenAfterARestart() {
    Map<String, Object> client = Map.of("bootstrap.servers", pipeline.kafka().bootstrap());
    try (pipeline;
        RequestSender sender = new RequestSender(client, pipeline.topic())) {
      pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)");
      Numbers.fill(pipeline.source(), pipeline.database() + ".t", 100, "n");
      pipeline.sourceConfig("checksum.interval.ms", 0).startSource();
      pipeline.await("the table is copied", () -> pipeline.records("range_end").size() == 1);
      Request copy = request("new", Request.Kind.COPY, KeyRange.ALL);
      askUntilRepairs(1, sender, copy, repair("busy", 10));
      askUntilRepairs(2, sender, copy, repair("busy", 10), repair("delayed", 20));

      pipeline.startSource();
      askUntilRepairs(3, sender, copy, repair("delayed", 20), repair("third", 30));
      askUntilRepairs(4, sender, repair("third", 30), repair("third", 40));

      assertThat(pipeline.records("range_end")).hasSize(5);
    }
  }

  /** Without checksum passes, each checksum is the one that follows a repair. */
  private void askUntilRepairs(int repairs, RequestSender sender, Request... requests) {
    pipeline.await(
        repairs + " repairs are served",
        () -> {
          for (Request request : requests) {
            sender.send(request);
          }
          return pipeline.records("checksum").size() >= repairs;
        });
  }

  private Request repair(String sink, long after) {
    return request(sink, Request.Kind.REPAIR, new KeyRange(new Row(after), new Row(after + 10)));
  }

  private Request request(String sink, Request.Kind kind, KeyRange keys) {
    Request.Need need =
        new Request.Need(kind, new TableId(pipeline.database(), "t"), keys, "id int");
    return new Request(sink, 1, false, List.of(need));
  }
}
