package dev.lockstep.publish.config;

import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How a schema's or field's name is made legal in Avro. */
public enum NameAdjustment {
  NONE,
  AVRO,
  AVRO_UNICODE;

  private static final Pattern ILLEGAL = Pattern.compile("^[0-9]|[^A-Za-z0-9_]");

  /** The underscore is the escape character here, so it is escaped too. */
  private static final Pattern ESCAPED = Pattern.compile("^[0-9]|[^A-Za-z0-9]");

  public String field(String name) {
    return switch (this) {
      case NONE -> name;
      case AVRO ->
          ILLEGAL.matcher(name).replaceAll(found -> found.group().matches("[0-9]") ? "_$0" : "_");
      case AVRO_UNICODE ->
          ESCAPED
              .matcher(name)
              .replaceAll(
                  found ->
                      found
                          .group()
                          .chars()
                          .mapToObj("_u%04x"::formatted)
                          .collect(Collectors.joining()));
    };
  }

  public String schema(String dotted) {
    return Stream.of(dotted.split("\\.", -1)).map(this::field).collect(Collectors.joining("."));
  }
}
