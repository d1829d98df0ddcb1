package dev.lockstep.testbed.joined.real;

import static java.util.stream.Collectors.joining;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.joined.Platform;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** A sink that reaches the shared target through a proxy, which can end its attempt at a commit. */
final class RealSink extends RealConnector implements Platform.Sink, AutoCloseable {
  private final Sink sink;
  private final MySqlServer server;
  private final TcpProxy proxy;
  private final Binlog binlog;

  /** With a state database of its own, each row event in the shared binlog is one sink's. */
  private final String stateDatabase;

  RealSink(Pipeline pipeline, Sink sink) {
    super(pipeline, sink.connector());
    this.sink = sink;
    server = sink.target();
    proxy = TcpProxy.to(server.port());
    binlog = new Binlog(server, sink.database());
    stateDatabase = sink.database() + "_state";
    set("state.database", stateDatabase);
    set("database.port", proxy.port());
    set("database.ssl.mode", "DISABLED");
  }

  @Override
  public Platform.Database copy() {
    return new RealDatabase(
        server,
        sink.database(),
        List.of(
            "SET foreign_key_checks = 0, sql_log_bin = 0",
            "CREATE DATABASE IF NOT EXISTS " + sink.database()));
  }

  @Override
  public Map<String, Platform.Status> status() {
    Map<String, Platform.Status> rows = new TreeMap<>();
    sink.tableStatus()
        .forEach(
            (table, row) ->
                rows.put(table, new Platform.Status(row.text("state"), row.text("reason"))));
    return rows;
  }

  @Override
  public void awaitCaughtUp() {
    sink.awaitCaughtUp();
  }

  @Override
  public void skipToEnd() {
    TopicPartition partition = new TopicPartition(pipeline.topic(), 0);
    long end =
        pipeline
            .kafka()
            .admin()
            .listOffsets(Map.of(partition, OffsetSpec.latest()))
            .partitionResult(partition)
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .offset();
    pipeline
        .worker()
        .client()
        .alterOffset(
            name(),
            Map.of("kafka_topic", pipeline.topic(), "kafka_partition", 0),
            Map.of("kafka_offset", end));
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The scenario goes on without waiting for it.
  public void crashAfter(int commits) {
    proxy.dropCommitAnswer(commits);
  }

  @Override
  public boolean wasForced() {
    return false;
  }

  @Override
  public String displacedRows() {
    return server.column("SELECT row_data FROM " + stateDatabase + ".displaced_rows").toString();
  }

  @Override
  public String storedState() {
    return server.tables(stateDatabase).stream()
        .map(
            table ->
                server.query("SELECT * FROM %s.`%s`".formatted(stateDatabase, table)).toString())
        .collect(joining("\n"));
  }

  @Override
  public void readBinlog(Consumer<String> reader) {
    binlog.readOn(reader);
  }

  @Override
  public void close() {
    proxy.close();
  }
}
