package dev.lockstep.sink.apply;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.luben.zstd.Zstd;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.PackedChanges;
import dev.lockstep.common.wire.RecordDecoder;
import dev.lockstep.common.wire.RecordEncoder;
import dev.lockstep.sink.memory.Tables;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;

/** One value of a sound stream is damaged, on its way through the decoder and the gate. */
class RecordFuzzTest {
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final TableDefinition TABLE = Tables.table("a");
  private static final Layout LAYOUT = Layout.of(TABLE);
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final List<String> JUNK =
      List.of(
          "null",
          "true",
          "-1",
          "1.5",
          "2147483647",
          "99999999999999999999999",
          "\"\"",
          "\"x\"",
          "\"binlog.1:4\"",
          "[]",
          "[null]",
          "[[]]",
          "{}",
          "{\"type\":\"heartbeat\"}");

  private final JsonConverter converter = new JsonConverter();

  @Test
  void aDamagedRecordIsTakenOrRefusedButBreaksNothing() throws Exception {
    converter.configure(Map.of("schemas.enable", "false"), false);
    List<JsonNode> sound = soundStream();
    assertThat(isRefused(sound)).isFalse();

    int refused = 0;
    Random random = new Random(1);
    for (int i = 0; i < 3000; i++) {
      List<JsonNode> stream = new ArrayList<>(sound);
      int at = random.nextInt(stream.size());
      stream.set(at, damage(stream.get(at).deepCopy(), random));
      try {
        refused += isRefused(stream) ? 1 : 0;
      } catch (RuntimeException e) {
        throw new AssertionError("No clear error for " + stream.get(at), e);
      }
    }
    // Damage to a time or to a row's value leaves a record that is still well-formed.
    assertThat(refused).as("refused of 3000").isGreaterThan(1500);
  }

  private static Position id(int transaction) {
    return Position.parse(UUID + ":" + transaction);
  }

  private static Position after(int transaction) {
    return Position.parse(UUID + ":1-" + transaction);
  }

  private List<JsonNode> soundStream() throws InterruptedException, IOException {
    Position start = after(1);
    Row row = new Row(1L, 2L);
    Image image = new Image.Plain(row);
    TableId table = TABLE.id();
    String fingerprint = LAYOUT.fingerprint();
    Message.Chunk view =
        Messages.chunk(
            table, fingerprint, new KeyRange(new Row(0L), null), List.of(new Row(3L)), start);
    IntFunction<Message.Change> change =
        n -> new Message.Change(table, fingerprint, image, image, false, n, id(n), after(n));

    List<byte[]> values = new ArrayList<>();
    RecordEncoder.Output out =
        (value, estimatedBytes, last) ->
            values.add(converter.fromConnectData("t", value.schema(), value));
    RecordEncoder encoder = new RecordEncoder("stream", "run");
    encoder.control(Messages.resume(start, UUID, start, 0, Tables.SCOPE), out);
    encoder.control(
        Messages.schemas(List.of(Messages.described(TABLE, 1)), true, Tables.SCOPE, true), out);
    encoder.control(new Message.Range(view, false), out);
    encoder.rows(LAYOUT, List.of(row, row, row), 2, out);
    encoder.control(new Message.RangeEnd(true), out);
    encoder.control(Messages.checksum(view, Digest.EMPTY), out);
    encoder.change(LAYOUT, change.apply(2), out);
    encoder.control(change.apply(3), out);
    byte[] whole = Json.write(change.apply(4)).getBytes(StandardCharsets.UTF_8);
    encoder.control(Messages.fragment(0, false, id(4), Arrays.copyOf(whole, 9)), out);
    encoder.control(
        Messages.fragment(1, true, id(4), Arrays.copyOfRange(whole, 9, whole.length)), out);
    PackedChanges pack = encoder.pack(null, change.apply(4), 9);
    out.add(encoder.pack(pack, change.apply(5), 9).value(), 0, true);
    encoder.control(Messages.heartbeat(after(5), UUID, 5), out);

    List<JsonNode> stream = new ArrayList<>();
    for (byte[] value : values) {
      stream.add(JSON.readTree(value));
    }
    return stream;
  }

  private static JsonNode damage(JsonNode node, Random random) throws IOException {
    if (node instanceof ObjectNode object && object.has("body") && random.nextInt(4) > 0) {
      JsonNode body = JSON.readTree(object.get("body").asText());
      return object.put("body", damage(body, random).toString());
    } else if (node instanceof ObjectNode object && object.has("pack") && random.nextInt(4) > 0) {
      byte[] content = Zstd.decompress(object.get("pack").binaryValue(), 10_000);
      content[random.nextInt(content.length)] = (byte) random.nextInt(40);
      return object.put("pack", Base64.getEncoder().encodeToString(Zstd.compress(content)));
    } else if (node.isEmpty() || random.nextInt(8) == 0) {
      return JSON.readTree(JUNK.get(random.nextInt(JUNK.size())));
    }
    int child = random.nextInt(node.size());
    if (node instanceof ArrayNode array) {
      array.set(child, damage(array.get(child), random));
    } else {
      String name = List.copyOf(node.properties()).get(child).getKey();
      ((ObjectNode) node).set(name, damage(node.get(name), random));
    }
    return node;
  }

  private boolean isRefused(List<JsonNode> stream) throws IOException {
    RecordDecoder decoder = new RecordDecoder();
    StreamReader reader = new StreamReader(0, InstantSource.system());
    for (int offset = 0; offset < stream.size(); offset++) {
      byte[] bytes = JSON.writeValueAsBytes(stream.get(offset));
      Object value = converter.toConnectData("t", bytes).value();
      List<Envelope> envelopes;
      try {
        envelopes = decoder.decode(value);
      } catch (IllegalArgumentException unreadable) {
        return true;
      }
      try {
        for (Envelope envelope : envelopes) {
          readRows(reader.accept(envelope, offset).message());
        }
      } catch (Refusal refusal) {
        return true;
      }
    }
    return reader.inGap();
  }

  private static void readRows(Message message) {
    if (message instanceof Message.Change change) {
      Stream.of(change.before(), change.after())
          .filter(Objects::nonNull)
          .forEach(image -> image.row(LAYOUT));
    } else if (message instanceof Message.Rows rows) {
      rows.rows().forEach(image -> image.row(LAYOUT));
    }
  }
}
