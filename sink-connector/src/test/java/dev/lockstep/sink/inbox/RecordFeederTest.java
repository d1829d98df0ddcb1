package dev.lockstep.sink.inbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.sink.memory.Tables;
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

  @Test
  void decodesAWholeBatchOfChangesWhileNoneIsTaken() throws InterruptedException {
    Inbox inbox = new Inbox(new HeapBudget(1L << 30).join());
    inbox.seek(0);
    inbox.takeSeek();
    Layout layout = Layout.of(Tables.table(Tables.id("a"), List.of("id")));
    Image row = new Image.Plain(new Row(1L));
    Message change =
        new Message.Change(layout.table(), layout.fingerprint(), null, row, false, 0, null, null);
    Inbox.Item megabyte =
        new Inbox.Item(0, true, new Envelope("stream", "run", 0, change), null, 1 << 20, null, 0);

    int added = 0;
    for (; inbox.awaitRoom(0); added++) {
      inbox.add(List.of(megabyte));
    }

    assertThat((added - 1L) << 20).isEqualTo(inbox.heap().forBatch(0)).isEqualTo(32 << 20);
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
