package dev.lockstep.testbed.cases;

import dev.lockstep.testbed.Shared;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The ways in which records are written to the topic. {@code -Dformats=A,B} picks some. */
enum Format {
  JSON,
  JSON_WITH_SCHEMAS,
  AVRO;

  /** The converter's settings, for both connectors. */
  Map<String, String> config() {
    return switch (this) {
      case JSON -> Map.of("value.converter.schemas.enable", "false");
      case JSON_WITH_SCHEMAS -> Map.of("value.converter.schemas.enable", "true");
      case AVRO -> Shared.registry().converterConfig();
    };
  }

  boolean isJson() {
    return this != AVRO;
  }

  static Stream<Format> selected() {
    String names = System.getProperty("formats");
    return names == null
        ? Stream.of(values())
        : Stream.of(names.toUpperCase(Locale.ROOT).split(",")).map(name -> valueOf(name.strip()));
  }
}
