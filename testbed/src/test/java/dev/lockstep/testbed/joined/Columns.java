package dev.lockstep.testbed.joined;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** How a connector is told to withhold the secret columns, by the names that they have now. */
enum Columns {
  ALL,
  EXCLUDE_LIST,
  INCLUDE_LIST;

  void configure(BiConsumer<String, Object> config, Shop shop) {
    String database = shop.database.name();
    // A backlog may still have the tables that were dropped.
    List<Table> tables = Stream.concat(shop.all().stream(), shop.dropped.stream()).toList();
    String secrets = tables.stream().map(t -> t.name + "\\." + t.secret).collect(joining("|"));
    String names = tables.stream().map(t -> t.name).collect(joining("|"));
    config.accept(
        "column.exclude.list", this == EXCLUDE_LIST ? database + "\\.(" + secrets + ")" : null);
    config.accept(
        "column.include.list",
        this == INCLUDE_LIST
            ? database + "\\.(" + names + ")\\.(id|home|tenant|note|doc|parent|hits|extra\\d+)"
            : null);
  }
}
