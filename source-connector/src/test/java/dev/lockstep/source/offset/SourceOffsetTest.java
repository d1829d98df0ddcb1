package dev.lockstep.source.offset;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableId;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.server.Unresumable;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceOffsetTest {
  private static final String SERVER = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final String OTHER = "00000000-71ca-11e1-9e33-c80aa9429562";
  private static final FilePosition FILE = new FilePosition("binlog.000007", 5_000_000_000L);

  private static SourceOffset offset(String position) {
    Cursor.Open open = new Cursor.Open(new TableId("shop", "né\"e"), null, "id int");
    return SourceOffset.fresh(Position.parse(position), SERVER)
        .on(SERVER, "db:3306")
        .at(new Boundary(Position.parse(position), FILE, 1_700_000_000, List.of()))
        .withCursor(new Cursor(Cursor.Pass.CHECKSUM, List.of(open), true, 12))
        .withForced(true);
  }

  private static Map<String, Object> with(String field, Object value) {
    Map<String, Object> stored = new HashMap<>(offset(SERVER + ":1-5").encode());
    stored.compute(field, (key, old) -> value);
    return stored;
  }

  @ParameterizedTest
  @ValueSource(strings = {"", SERVER + ":1-5:9", SERVER + ":1:tag:3", "binlog.000007:5000000000"})
  void decodesWhatItEncodedAsPrimitives(String position) {
    SourceOffset offset = offset(position);

    assertThat(SourceOffset.decode(offset.encode())).isEqualTo(offset);
    assertThat(List.<Object>copyOf(offset.encode().values()))
        .hasOnlyElementsOfTypes(String.class, Long.class, Boolean.class);
  }

  @Test
  void aPositionAndAServerAloneBeginANewStreamWithACopy() {
    Map<String, ?> typed =
        Map.of(
            "v", 1, "position", "binlog.000001:4", "server_uuid", SERVER.toUpperCase(Locale.ROOT));

    SourceOffset offset = SourceOffset.decode(typed);

    assertThat(offset.serverUuid()).isEqualTo(SERVER);
    assertThat(offset.cursor()).isEqualTo(Cursor.START);
    assertThat(offset.stream()).isNotEqualTo(SourceOffset.decode(typed).stream());
  }

  @Test
  void forgetsTheFileOnAnotherServerButNotAtAnotherAddress() {
    SourceOffset offset = offset(SERVER + ":1");

    assertThat(offset.on(SERVER, "elsewhere:1").file()).isEqualTo(FILE);
    assertThat(offset.on(OTHER, offset.writer().address()).file()).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "v,,version",
    "v,1,'v'",
    "position,,position",
    "position,binlog.000001,binlog.000001",
    "server_uuid,,server_uuid",
    "server_uuid,db1,server_uuid",
    "gtids,x,gtids",
    "stream,'',stream",
    "file_created,soon,file_created",
    "forced,true,forced",
    "cursor,null,cursor",
    "cursor,{},cursor"
  })
  void refusesAMissingUnknownOrMistypedFieldByName(String field, String value, String named) {
    assertThatThrownBy(() -> SourceOffset.decode(with(field, value)))
        .isInstanceOf(Unresumable.class)
        .hasMessageContainingAll("unverifiable", named);
  }

  @Test
  void anOffsetWithWildcardsHasAVersionThatEarlierSourcesRefuse() {
    DatabaseList list = new DatabaseList(List.of("shop"), List.of("t*"), List.of("the_state"));
    SourceOffset offset = offset(SERVER + ":1").withDatabases(list).on(OTHER, "elsewhere:1");

    assertThat(offset.encode().get("v")).isEqualTo(3L);
    assertThat(offset.encode().get("databases"))
        .isEqualTo(
            "{\"names\":[\"shop\"],\"wildcards\":[\"t*\"],\"stateDatabases\":[\"the_state\"]}");
    assertThat(SourceOffset.decode(offset.encode())).isEqualTo(offset);
    assertThat(SourceOffset.databasesIn(offset.encode())).isEqualTo(list);
    assertThat(offset.withDatabases(DatabaseList.of(List.of("shop"))).encode().get("v"))
        .isEqualTo(2L);
  }

  @Test
  void refusesAnotherVersion() {
    assertThatThrownBy(() -> SourceOffset.decode(with("v", 99L)))
        .isNotInstanceOf(Unresumable.class)
        .hasMessageContainingAll("version 99", "upgrade")
        .hasMessageNotContaining("force");
  }

  @Test
  void skipsAFieldThatIsMarkedAsIgnorable() {
    assertThat(SourceOffset.decode(with("x-hint", "anything")).encode())
        .doesNotContainKey("x-hint");
  }

  @Test
  void aDamagedOffsetIsRefusedOrDecodesToOneThatIsStable() {
    Random random = new Random(1);
    int refused = 0;
    int rounds = 5_000;
    for (int round = 0; round < rounds; round++) {
      String position = random.nextBoolean() ? SERVER + ":1-5:tag:7" : FILE.toString();
      Map<String, Object> stored = new TreeMap<>(offset(position).encode());
      String field = List.copyOf(stored.keySet()).get(random.nextInt(stored.size()));
      stored.put(field, damaged(stored.get(field).toString(), random));
      try {
        SourceOffset decoded = SourceOffset.decode(stored);
        assertThat(SourceOffset.decode(decoded.encode())).as("%s", stored).isEqualTo(decoded);
      } catch (Refusal e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(rounds / 2, rounds - 1);
  }

  private static Object damaged(String text, Random random) {
    List<String> pieces =
        List.of("", "null", ":", ",", "-", "\"", "{", "[]", "0", "9".repeat(20), " ", "é");
    int from = random.nextInt(text.length());
    int to = random.nextInt(from, text.length() + 1);
    return switch (random.nextInt(12)) {
      case 0 -> null;
      case 1 -> random.nextLong();
      case 2 -> random.nextDouble();
      case 3 -> Map.of();
      default ->
          text.substring(0, from) + pieces.get(random.nextInt(pieces.size())) + text.substring(to);
    };
  }
}
