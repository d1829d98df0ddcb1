package dev.lockstep.sink.inbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.wire.RecordEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

class RecordFeederTest {
  private static final int RECORDS = 40;

  @Test
  void opensAPollOnlyAsFarAsThereIsRoomAndKeepsTheRest() throws InterruptedException {
    Inbox inbox = Inboxes.flowing();
    RecordFeeder feeder = new RecordFeeder(inbox, false);

    assertThat(feeder.offer(halfMegabyteRecords())).isFalse();
    List<Long> taken = new ArrayList<>(Inboxes.takeOffsets(inbox));
    assertThat(taken).hasSizeLessThan(RECORDS / 2);

    boolean done;
    do {
      done = feeder.offer(List.of());
      taken.addAll(Inboxes.takeOffsets(inbox));
    } while (!done);
    assertThat(taken).isEqualTo(LongStream.range(0, RECORDS).boxed().toList());
  }

  private static List<SinkRecord> halfMegabyteRecords() throws InterruptedException {
    RecordEncoder encoder = new RecordEncoder("stream", "run");
    List<SinkRecord> records = new ArrayList<>();
    for (int i = 0; i < RECORDS; i++) {
      encoder.control(
          Messages.fragment(i, false, null, new byte[500_000]),
          (value, estimatedBytes, last) ->
              records.add(
                  new SinkRecord("t", 0, null, null, value.schema(), value, records.size())));
    }
    return records;
  }
}
