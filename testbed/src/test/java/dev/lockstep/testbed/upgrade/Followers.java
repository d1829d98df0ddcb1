package dev.lockstep.testbed.upgrade;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;

/** The readers of one stream, with the same names and settings before and after an upgrade. */
record Followers(Sink whole, Sink shaped, Sink adopting, Publisher publisher) {
  static final String SCENARIO = "followers";
  static final List<String> PUBLISHED = List.of("customers", "log", "orders");

  static Followers of(Pipeline pipeline) {
    String database = pipeline.database();
    MySqlServer target = pipeline.sink().target();
    pipeline.sourceConfig("first.copy", "on_request");
    return new Followers(
        pipeline.sink(),
        pipeline
            .addSink(target, "_shaped")
            .set("column.exclude.list", database + "\\.customers\\.email")
            .set("row.filter", database + ".orders: tenant = 1"),
        pipeline.addSink(target, "_adopted").set("existing.tables", "adopt"),
        Publisher.of(pipeline, "pub")
            .set("table.exclude.list", database + "\\.addresses")
            .set("tombstones.on.delete", false));
  }

  List<Sink> sinks() {
    return List.of(whole, shaped, adopting);
  }

  List<Connector> connectors() {
    return List.of(
        whole.connector(), shaped.connector(), adopting.connector(), publisher.connector());
  }

  /** A table's events so far, as lines of JSON with their {@code table}, operation and rows. */
  List<String> events(String table) {
    return publisher.events(table).stream()
        .map(
            event ->
                "{\"table\":\"%s\",\"op\":\"%s\",\"before\":%s,\"after\":%s}"
                    .formatted(table, event.op(), event.at("/before"), event.at("/after")))
        .toList();
  }
}
