package dev.lockstep.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.junit.jupiter.api.Test;

class TranslationTest {
  @Test
  void carriesEveryConnectTypeInAFormThatAvroItselfReads() throws IOException {
    Schema inner = SchemaBuilder.struct().name("a.Inner").field("n", Schema.INT32_SCHEMA).build();
    Schema namesake =
        SchemaBuilder.struct().name("a.Inner").optional().field("s", Schema.STRING_SCHEMA).build();
    Schema schema =
        SchemaBuilder.struct()
            .name("my-topic.1 table.Value")
            .version(3)
            .doc("Words")
            .parameter("p", "\"é\"\n")
            .field("bool", Schema.BOOLEAN_SCHEMA)
            .field("i8", SchemaBuilder.int8().defaultValue((byte) 1).build())
            .field("i16", Schema.OPTIONAL_INT16_SCHEMA)
            .field("i64", Schema.INT64_SCHEMA)
            .field("f32", SchemaBuilder.float32().defaultValue(1.5f).build())
            .field("f64", Schema.FLOAT64_SCHEMA)
            .field("a b", Schema.STRING_SCHEMA)
            .field("a_b", SchemaBuilder.bytes().defaultValue(new byte[] {-1}).build())
            .field("表", Decimal.builder(2).defaultValue(new BigDecimal("1.00")).build())
            .field("date", Date.SCHEMA)
            .field("time", Time.SCHEMA)
            .field(
                "instant",
                Timestamp.builder().optional().defaultValue(at("2000-01-01T00:00:00Z")).build())
            .field("list", SchemaBuilder.array(Schema.OPTIONAL_STRING_SCHEMA).build())
            .field("empty", SchemaBuilder.array(inner).build())
            .field("byName", SchemaBuilder.map(Schema.STRING_SCHEMA, inner).build())
            .field("byNumber", SchemaBuilder.map(Schema.INT32_SCHEMA, Schema.STRING_SCHEMA).build())
            .field("byFlag", SchemaBuilder.map(Schema.BOOLEAN_SCHEMA, Schema.INT64_SCHEMA).build())
            .field("namesake", namesake)
            .field("unnamed", SchemaBuilder.struct().optional().build())
            .build();
    Struct value =
        new Struct(schema)
            .put("bool", true)
            .put("i8", Byte.MIN_VALUE)
            .put("i64", Long.MIN_VALUE)
            .put("f32", Float.NaN)
            .put("f64", -0.0)
            .put("a b", "\0😀")
            .put("a_b", new byte[] {0, -1})
            .put("表", new BigDecimal("-12.30"))
            .put("date", at("1000-01-01T00:00:00Z"))
            .put("time", at("1970-01-01T01:02:03.004Z"))
            .put("instant", at("1969-12-31T23:59:59.999Z"))
            .put("list", Arrays.asList("x", null, ""))
            .put("empty", List.of())
            .put("byName", Map.of("k", new Struct(inner).put("n", 5)))
            .put("byNumber", Map.of(1, "one"))
            .put("byFlag", Map.of(true, 2L))
            .put("namesake", new Struct(namesake).put("s", "t"));

    byte[] bytes = write(schema, value);

    org.apache.avro.Schema avro = parse(AvroSchemas.of(schema).toString());
    assertThat(Readers.of(avro).schema())
        .usingRecursiveComparison()
        .ignoringFieldsMatchingRegexes(".*hash")
        .isEqualTo(schema);
    Struct back = (Struct) read(avro, bytes);
    assertThat(back.get("a_b")).isEqualTo(new byte[] {0, -1});
    assertThat(back).isEqualTo(value);
    GenericRecord generic =
        new GenericDatumReader<GenericRecord>(avro)
            .read(null, DecoderFactory.get().binaryDecoder(bytes, null));
    assertThat(generic.get("a_b2")).hasToString("\0😀");
    assertThat(generic.get("instant")).isEqualTo(-1L);
    assertThat(generic.get("byNumber")).hasToString("[{\"key\": 1, \"value\": \"one\"}]");
    assertThat(generic.get("namesake")).hasToString("{\"s\": \"t\"}");
  }

  @Test
  void keepsANullWhereThereIsADefault() throws IOException {
    Schema schema =
        SchemaBuilder.struct()
            .field("s", SchemaBuilder.string().optional().defaultValue("d").build())
            .build();
    Struct back = (Struct) read(AvroSchemas.of(schema), write(schema, new Struct(schema)));
    assertThat(back.getWithoutDefault("s")).isNull();
    assertThat(back.schema()).isEqualTo(schema);
  }

  @Test
  void writesAWholeRecordOfBytesWithoutItsLength() throws IOException {
    byte[] bytes = write(Schema.BYTES_SCHEMA, ByteBuffer.wrap(new byte[] {1, 2, 3}, 1, 2));
    assertThat(bytes).containsExactly(2, 3);
    assertThat(read(AvroSchemas.of(Schema.BYTES_SCHEMA), bytes)).isEqualTo(bytes);
  }

  @Test
  void refusesAValueThatDoesNotFitItsSchema() {
    Schema schema = SchemaBuilder.struct().field("s", Schema.STRING_SCHEMA).build();
    Schema other = SchemaBuilder.struct().field("t", Schema.STRING_SCHEMA).build();
    assertThatThrownBy(() -> write(schema, new Struct(schema)))
        .hasMessageContaining("Field s is null");
    assertThatThrownBy(() -> write(schema, new Struct(other).put("t", "x")))
        .hasMessageContaining("other fields");
  }

  @Test
  void readsTypesThatOnlyAvroHas() throws IOException {
    org.apache.avro.Schema avro =
        parse(
            """
            {"type": "record", "name": "R", "fields": [
              {"name": "e", "type": {"type": "enum", "name": "E", "symbols": ["A", "B"]}, "default": "A"},
              {"name": "f", "type": {"type": "fixed", "name": "F", "size": 2, "logicalType": "decimal", "precision": 4, "scale": 1}},
              {"name": "u", "type": ["null", "int", "string"]}]}
            """);
    GenericRecord record = new GenericData.Record(avro);
    record.put("e", new GenericData.EnumSymbol(avro.getField("e").schema(), "B"));
    record.put("f", new GenericData.Fixed(avro.getField("f").schema(), new byte[] {1, 0}));
    record.put("u", "text");
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new GenericDatumWriter<>(avro)
        .write(record, EncoderFactory.get().directBinaryEncoder(out, null));

    assertThat(read(avro, out.toByteArray()))
        .hasToString("Struct{e=B,f=25.6,u=Struct{string=text}}");
  }

  @Test
  void refusesARecordThatContainsItself() {
    org.apache.avro.Schema list =
        parse(
            """
            {"type": "record", "name": "L", "fields": [{"name": "next", "type": ["null", "L"]}]}
            """);
    assertThatThrownBy(() -> Readers.of(list)).hasMessageContaining("L contains itself");
  }

  @Test
  void refusesALengthBeyondTheRecord() {
    assertThatThrownBy(() -> read(parse("\"string\""), "~abc".getBytes(UTF_8)))
        .hasMessageContaining("length");
  }

  private static java.util.Date at(String instant) {
    return java.util.Date.from(Instant.parse(instant));
  }

  private static org.apache.avro.Schema parse(String text) {
    return new org.apache.avro.Schema.Parser().parse(text);
  }

  private static byte[] write(Schema schema, Object value) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Encoder encoder = EncoderFactory.get().directBinaryEncoder(out, null);
    ValueWriter.of(schema).write(value, encoder);
    return out.toByteArray();
  }

  private static Object read(org.apache.avro.Schema avro, byte[] bytes) throws IOException {
    Input in = new Input();
    in.open(bytes, 0);
    Object value = Readers.of(avro).reader().read(in);
    assertThat(in.remaining()).isZero();
    return value;
  }
}
