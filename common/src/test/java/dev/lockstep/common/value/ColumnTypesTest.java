package dev.lockstep.common.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ColumnTypesTest {
  private static String literal(String type, Object value) {
    StringBuilder text = new StringBuilder();
    ColumnTypes.parse(type)
        .write(
            new SqlText() {
              @Override
              public SqlText append(String part) {
                text.append(part);
                return this;
              }

              @Override
              public SqlText append(long number) {
                return append(Long.toString(number));
              }

              @Override
              public SqlText string(String string) {
                return append("<" + string + ">");
              }

              @Override
              public SqlText bytes(byte[] bytes) {
                return string(HexFormat.of().formatHex(bytes));
              }

              @Override
              public SqlText unchecked(byte[] bytes, Collation collation) {
                return bytes(bytes);
              }
            },
            value);
    return text.toString();
  }

  @Test
  void signaturesIgnoreWhatDoesNotChangeAValuesMeaning() {
    assertThat(ColumnTypes.parse("int(8) unsigned zerofill").signature()).isEqualTo("int unsigned");
    assertThat(ColumnTypes.parse("float(9,3)").signature()).isEqualTo("float");
    assertThat(ColumnTypes.parse("char(3) collate utf8_bin").signature())
        .isEqualTo("char(3) collate utf8mb3_bin");
  }

  @Test
  void descriptionsKeepAwkwardLabels() {
    EnumType type =
        new EnumType(
            List.of("", "a,b", "it's", "x\\", "') collate y", "\n空"),
            Collation.named("utf8mb4_bin"));
    assertThat(ColumnTypes.parse(type.describe())).isEqualTo(type);
  }

  @Test
  void refusesAnUnknownType() {
    assertThatThrownBy(() -> ColumnTypes.parse("inet6"))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("inet6");
  }

  @Test
  void refusesInvalidUtf8ButKeepsARealReplacementCharacter() {
    ColumnType text = ColumnTypes.parse("text collate utf8mb4_bin");
    assertThat(text.read(HexFormat.of().parseHex("efbfbd"))).isEqualTo("\ufffd");
    assertThatThrownBy(() -> text.read(HexFormat.of().parseHex("eda080")))
        .isInstanceOf(Refusal.class);
  }

  @Test
  void singleByteTextKeepsEveryByte() {
    byte[] all = new byte[256];
    IntStream.range(0, all.length).forEach(i -> all[i] = (byte) i);
    for (Encoding encoding : List.of(Encoding.LATIN1, Encoding.ASCII)) {
      assertThat(encoding.encode(encoding.decode(all, 0, all.length))).isEqualTo(all);
    }
  }

  @Test
  void aValueThatIsNoNumberNeverReachesAStatement() {
    for (String type : List.of("decimal(9,2)", "bigint unsigned", "float", "double")) {
      for (String value : List.of("", "1--1", "(SELECT 1)")) {
        assertThatThrownBy(() -> literal(type, value))
            .as("%s %s", type, value)
            .isInstanceOf(Refusal.class);
      }
    }
  }

  @Test
  void jsonIsPlainTextUnlessTheParserWouldChangeANumber() {
    assertThatThrownBy(() -> literal("json", "[1.5--1]")).isInstanceOf(Refusal.class);
    assertThat(literal("json", "[1, 19.9, \"1.10\"]")).isEqualTo("<[1, 19.9, \"1.10\"]>");
    assertThat(literal("json", "{\"a\": [true, 19.90]}"))
        .isEqualTo("JSON_REPLACE(<{\"a\": [true, 0]}>,<$.\"a\"[1]>,19.90)");
    assertThat(literal("json", "947.1949176631939")).isEqualTo("CAST(947.1949176631939E0 AS JSON)");
  }
}
