package dev.lockstep.common.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.common.shape.Doubts;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Requests, and control records with each optional field. Both lie in the folder of the control
 * records' version.
 */
class GoldenControlTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Golden RECORDS = new Golden("control*.jsonl", GoldenControlTest::rewrite);
  private static final Golden REQUESTS = Golden.of("request*.json", Request.class);
  private static final TableId TABLE = new TableId("shop", "order lines");
  private static final TableId ORDERS = new TableId("shop", "orders");

  @Test
  void readsEveryVersionWhole() throws IOException {
    RECORDS.assertReadWhole();
    REQUESTS.assertReadWhole();
  }

  @Test
  void writesTodaysVersionOfRecords() throws IOException {
    RECORDS.assertWrittenAs(Envelope.VERSION);
  }

  @Test
  void readsAndWritesTheDoubtsOfASelection() throws IOException {
    Golden doubts = Golden.of("doubts*.json", Doubts.class);
    doubts.assertReadWhole();
    doubts.assertWrittenAs(Envelope.VERSION);
  }

  @Test
  void writesTodaysVersionOfRequests() throws IOException {
    REQUESTS.assertWrittenAs(Envelope.VERSION);
  }

  /** The digest is stored under a hash of the shape, which must therefore never change. */
  @Test
  void findsTheChecksumOfARequestsShape() throws IOException {
    Shape shape = Golden.open("v2/request-shaped.json", Request.class).shape();
    List<String> columns = first(Message.Columns.class).layout().names();

    Message.Checksum shaped = first(Message.Checksum.class).of(shape.of(TABLE, columns));

    assertThat(shaped.digest()).isEqualTo(new Digest(2, 3));
    assertThat(shaped.sums().count()).isEqualTo(2);
  }

  @Test
  void answersARequestForBucketsWithTheSameBuckets() throws IOException {
    Request.Need need = Golden.open("v2/request-shaped.json", Request.class).needs().get(0);
    Message.Chunk chunk = first(Message.Range.class).chunk();

    assertThat(chunk.keys()).isEqualTo(need.keys());
    assertThat(chunk.buckets()).isEqualTo(need.buckets()).isEqualTo(new Buckets(8, List.of(1, 5)));
  }

  @Test
  void readsWhatCannotBeReplicated() throws IOException {
    assertThat(first(Message.Schemas.class).setAside())
        .extracting(Message.Schemas.SetAside::table)
        .containsExactly(ORDERS);
    assertThat(first(Message.Unreadable.class).cascades()).isTrue();
    assertThat(first(Message.Stalled.class).setsAside()).isTrue();
    assertThat(first(Message.Ddl.class).partial()).isTrue();
    assertThat(first(Message.RangeEnd.class).whole()).isFalse();
  }

  private static <T> T first(Class<T> type) throws IOException {
    List<Message> messages = new ArrayList<>();
    for (String record : Golden.text("v2/control.jsonl").lines().toList()) {
      messages.add(decode(record));
    }
    return messages.stream().filter(type::isInstance).map(type::cast).findFirst().orElseThrow();
  }

  private static Message decode(String record) throws IOException {
    return new RecordDecoder().decode(JSON.readValue(record, Object.class)).get(0).message();
  }

  private static String rewrite(String record) throws IOException {
    return JSON.readValue(record, ObjectNode.class)
        .put("v", Envelope.VERSION)
        .put("body", Json.write(decode(record)))
        .toString();
  }
}
