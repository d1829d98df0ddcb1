package dev.lockstep.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every kind of record as a release wrote it in Avro. Line by line they are the records of the same
 * format's JSON file in {@code common}, whose tests check the values.
 */
class GoldenAvroTest {
  static List<Path> formats() throws IOException {
    try (Stream<Path> folders = Files.list(Path.of("src/test/resources/golden"))) {
      return folders.toList();
    }
  }

  @ParameterizedTest
  @MethodSource("formats")
  void readsAndWritesEachRecordWithItsWriterSchema(Path folder) throws IOException {
    List<String> records = Files.readAllLines(folder.resolve("records.base64"));
    List<String> asJson =
        Files.readAllLines(
            Path.of("../common").resolve(folder).resolve("records-with-schemas.jsonl"));
    assertThat(records).isNotEmpty().hasSameSizeAs(asJson);

    try (FakeRegistry registry =
            new FakeRegistry(Files.readAllLines(folder.resolve("writer-schemas.jsonl")));
        JsonConverter json = new JsonConverter()) {
      json.configure(Map.of("schemas.enable", true), false);
      AvroConverter avro = registry.converter(Map.of());
      for (int i = 0; i < records.size(); i++) {
        byte[] golden = Base64.getDecoder().decode(records.get(i));
        SchemaAndValue read = avro.toConnectData("t", golden);
        assertThat(json.fromConnectData("t", read.schema(), read.value()))
            .asString(UTF_8)
            .isEqualTo(asJson.get(i));

        SchemaAndValue value = json.toConnectData("t", asJson.get(i).getBytes(UTF_8));
        assertThat(avro.fromConnectData("t", value.schema(), value.value())).isEqualTo(golden);
      }
    }
  }
}
