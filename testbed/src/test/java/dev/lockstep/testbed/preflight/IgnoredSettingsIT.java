package dev.lockstep.testbed.preflight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Settings that would not do what they say. */
class IgnoredSettingsIT {
  private static final String IN_FLIGHT = "producer.override.max.in.flight.requests.per.connection";
  private static final String SCHEMA_ID = "value.converter.value.schema.id.serializer";

  private final Pipeline pipeline = Pipeline.create().sql(Evidence.TABLE);
  private final Connector source = pipeline.sourceConnector();
  private final Connector sink = pipeline.sink().connector();

  @AfterEach
  void close() {
    pipeline.close();
  }

  @Test
  void validationRejectsThemOnTheirKeys() {
    source
        .set("column.mask.with.8.chars", ".*password")
        .set("table.exlude.list", ".*secrets")
        .set("database.rename", "a:b")
        .set("snapshot.mode", "initial")
        .set(SCHEMA_ID, "io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer")
        .set(IN_FLIGHT, 5);
    sink.set("table.name.format", "copy_${topic}")
        .set("stop.before.gtid", "")
        .set("stop.before.time", " ")
        .set("database.rename", "shop.orders:ren.sales");

    Map<String, String> errors = source.validate();
    assertThat(errors)
        .containsOnlyKeys(
            "column.mask.with.8.chars",
            "table.exlude.list",
            "database.rename",
            SCHEMA_ID,
            IN_FLIGHT);
    assertThat(errors.get("table.exlude.list")).contains("table.exclude.list");
    assertThat(source.set("producer.override.enable.idempotence", true).validate())
        .doesNotContainKey(IN_FLIGHT);
    assertThat(sink.validate()).containsOnlyKeys("table.name.format", "database.rename");
    assertThat(sink.set("database.rename", "shop:copy").validate())
        .containsOnlyKeys("table.name.format", "stop.before.gtid", "stop.before.time");
  }

  /** A config provider changes a stored config's values without validation. */
  @Test
  void aStoredConfigThatValidationWouldRejectDoesNotStart(@TempDir Path directory)
      throws IOException {
    Path values = directory.resolve("values.properties");
    Files.writeString(values, "mode=initial\nrequests=1\nstop=2999-01-01T00:00:00Z\n");
    source
        .set("snapshot.mode", "${file:" + values + ":mode}")
        .set(IN_FLIGHT, "${file:" + values + ":requests}")
        .set("owner", "payments");
    sink.set("stop.before.time", "${file:" + values + ":stop}")
        .set("database.rename", sink.config().get("database.rename") + ",shpo:copy");
    pipeline.start().awaitVerified();

    awaitWarnings(source, "owner");
    awaitWarnings(sink, "shpo");

    Files.writeString(values, "mode=initial\nrequests=1\nstop=\n");
    pipeline.worker().client().restartTask(sink.name());
    assertThat(pipeline.awaitSinkFailure()).contains("stop.before.time", "would not stop");

    Files.writeString(values, "mode=never\nrequests=1\nstop=\n");
    pipeline.worker().client().restartTask(source.name());
    assertThat(pipeline.awaitSourceFailure()).contains("snapshot.mode");
  }

  private void awaitWarnings(Connector connector, String... keys) {
    pipeline.await(
        connector.name() + " warns of " + List.of(keys),
        () ->
            Stream.of(keys)
                .allMatch(
                    key ->
                        connector.log().stream()
                            .anyMatch(line -> line.contains("WARN") && line.contains(key))));
  }
}
