package dev.lockstep.source.offset;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.Golden;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Offsets as releases stored them. */
class GoldenOffsetTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final Position FILE = Position.parse("binlog.000002:300");
  private static final Golden OFFSETS =
      new Golden(
          "offset*.json",
          stored -> JSON.writeValueAsString(new TreeMap<>(decode(stored).encode())));

  @Test
  void readsEveryVersionWhole() throws IOException {
    OFFSETS.assertReadWhole();
  }

  @Test
  void writesTodaysVersion() throws IOException {
    OFFSETS.assertWrittenAs(((Number) open("v1/offset-idle.json").encode().get("v")).intValue());
  }

  @Test
  void opensAnOffsetPastUndecidedXaTransactions() throws IOException {
    assertThat(open("v1/offset-xa.json").preparedXa())
        .containsExactly("0123456789abcdef", "fedcba9876543210");
  }

  @Test
  void opensAGtidOffsetInTheMiddleOfACopy() throws IOException {
    SourceOffset offset = open("v1/offset-gtid.json");

    assertThat(offset)
        .extracting(
            SourceOffset::position,
            SourceOffset::serverUuid,
            read -> read.writer().address(),
            SourceOffset::stream,
            SourceOffset::file,
            SourceOffset::fileCreated,
            read -> read.writer().forced())
        .containsExactly(
            Position.parse(UUID + ":1-8:blue:1-2"),
            UUID,
            "db:3306",
            "5712ea30aaaa",
            FILE,
            1_700_000_000L,
            false);
    assertThat(offset.cursor())
        .extracting(Cursor::pass, Cursor::more, Cursor::passEnded)
        .containsExactly(Cursor.Pass.COPY, true, 0L);
    assertThat(offset.cursor().open())
        .extracting(Cursor.Open::table, Cursor.Open::after)
        .containsExactly(
            tuple(new TableId("shop", "order lines"), new Row(9L, "é", new byte[] {0, -1})),
            tuple(new TableId("shop", "orders"), null));
  }

  @Test
  void opensAForcedFileOffsetInTheMiddleOfAChecksumPass() throws IOException {
    SourceOffset offset = open("v1/offset-file.json");

    assertThat(offset)
        .extracting(SourceOffset::position, read -> read.writer().forced())
        .containsExactly(FILE, true);
    assertThat(offset.cursor())
        .extracting(Cursor::pass, Cursor::more, Cursor::passEnded)
        .containsExactly(Cursor.Pass.CHECKSUM, false, 1_700_000_000_123L);
  }

  @Test
  void opensAnOffsetBetweenPassesThatNamesNoFile() throws IOException {
    SourceOffset offset = open("v1/offset-idle.json");

    assertThat(offset.file()).isNull();
    assertThat(offset.cursor())
        .extracting(Cursor::pass, Cursor::open)
        .containsExactly(Cursor.Pass.NONE, List.of());
  }

  @Test
  void keepsThePartitionUnderWhichConnectStoresTheOffset() {
    assertThat(SourceOffset.partition("shop-stream")).isEqualTo(Map.of("topic", "shop-stream"));
  }

  private static SourceOffset open(String name) throws IOException {
    return decode(Golden.text(name));
  }

  private static SourceOffset decode(String stored) throws IOException {
    return SourceOffset.decode(JSON.readValue(stored, new TypeReference<Map<String, Object>>() {}));
  }
}
