package dev.lockstep.testbed.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.kafka.ConnectWorker;
import dev.lockstep.testbed.kafka.KafkaBroker;
import dev.lockstep.testbed.proxy.TcpProxy;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.server.Replication;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Numbers;
import dev.lockstep.testbed.workload.Workload;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/**
 * A bank that is replicated between durable servers of its own, through proxies, while transfers
 * run on the source and an auditor reads the target. A checksum mismatch fails the sink.
 */
final class Rig implements AutoCloseable {
  private static final String[] DURABLE = {
    "--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1", "--innodb-flush-method=fsync"
  };
  private static final Duration PAUSE = Duration.ofMillis(40);
  private static final int BULK_ROWS = 15_000;

  /** The size of the table {@code bulk}. An update of all of it is twice that in the binlog. */
  static final long BULK_BYTES = BULK_ROWS * 1000L;

  MySqlServer source = MySqlServer.start(DURABLE);
  final MySqlServer target = MySqlServer.start(DURABLE);
  final KafkaBroker kafka = KafkaBroker.start();
  final TcpProxy sourceLink = TcpProxy.to(source.port());
  final TcpProxy targetLink = TcpProxy.to(target.port());
  final Pipeline pipeline;
  final Random random;
  private final List<ConnectWorker> workers = new ArrayList<>();
  private MySqlServer standby;
  private Workload transfers;
  private long earlierTransfers;
  private final Bank bank;
  private final Workload auditor;

  /** The connectors are not started yet. */
  Rig(long seed, Map<String, String> workerSettings) {
    this(seed, workerSettings, false);
  }

  /** With a standby, the source has a native replica to fail over to. */
  Rig(long seed, Map<String, String> workerSettings, boolean withStandby) {
    if (withStandby) {
      standby = MySqlServer.start(DURABLE);
      Replication.begin(source, standby);
    }
    random = new Random(seed);
    workers.add(ConnectWorker.start(kafka, workerSettings));
    pipeline =
        Pipeline.on(source, target, kafka, workers.get(0))
            .patience(Duration.ofSeconds(Long.getLong("patience", 240)))
            .withoutTls()
            .sourceConfig("database.port", sourceLink.port())
            .sourceConfig("checksum.interval.ms", 10_000)
            .sinkConfig("database.port", targetLink.port())
            .sql("CREATE TABLE bulk (id INT PRIMARY KEY, round INT, pad VARCHAR(1000))");
    Numbers.fill(source, pipeline.database() + ".bulk", BULK_ROWS, "n, 0, REPEAT('x', 1000)");
    bank = Bank.create(source, pipeline.database(), 200);
    transfers = bank.transfer(seed, 2, PAUSE);
    auditor =
        bank.audit(pipeline.sink().state(), pipeline.sink().database(), Duration.ofMillis(100));
  }

  void addWorker() {
    workers.add(workers.get(0).startPeer());
  }

  Connector eitherConnector() {
    return random.nextBoolean() ? pipeline.sourceConnector() : pipeline.sink().connector();
  }

  ConnectWorker workerOf(Connector connector) {
    pipeline.await(
        connector.name() + " runs", () -> connector.status().taskState().equals("RUNNING"));
    String id = connector.status().taskWorker();
    return workers.stream().filter(worker -> worker.id().equals(id)).findAny().orElseThrow();
  }

  /** Freezes the connector's worker until both tasks work on the other one, then wakes it. */
  void freezeWorkerOf(Connector connector) {
    ConnectWorker frozen = workerOf(connector);
    ConnectWorker other = workers.get(1 - workers.indexOf(frozen));
    pipeline.useWorker(other);
    frozen.freeze();
    pipeline.await(
        "the tasks have moved",
        () ->
            Stream.of(pipeline.sourceConnector(), pipeline.sink().connector())
                .allMatch(moved -> moved.status().taskWorker().equals(other.id())));
    awaitRecovery();
    long joins = logged(frozen, "Joined group at generation");
    frozen.thaw();
    pipeline.await(
        "the worker is back in its group",
        () -> logged(frozen, "Joined group at generation") > joins);
  }

  /**
   * Promotes the standby, which the connector reaches while it still has transactions to apply. The
   * old primary becomes the standby.
   */
  void failOver() {
    standby.execute("STOP REPLICA SQL_THREAD");
    awaitRecovery();
    transfers.stop();
    earlierTransfers += transfers.transactions();
    pipeline.await("the standby has received all", () -> Replication.hasReceived(source, standby));
    MySqlServer old = source;
    source = standby;
    standby = old;
    long waits = logged("has not executed");
    old.kill();
    sourceLink.pointTo(source.port());
    pipeline.useSource(source);
    pipeline.await("the source connector waits", () -> logged("has not executed") > waits);
    Replication.promote(source);
    transfers = bank.on(source).transfer(random.nextLong(), 2, PAUSE);
    old.restart();
    Replication.follow(source, old);
  }

  /** Loses some transfers between two streams, and returns while the sink reconciles its tables. */
  void resetSource() {
    awaitRecovery();
    Connector connector = pipeline.sourceConnector();
    String stream = pipeline.checkpoint().text("stream_id");
    connector.stop();
    awaitTransfers(20);
    pipeline.worker().client().resetOffsets(connector.name());
    connector.reconfigure("first.copy", "on_request");
    pipeline.await(
        "the sink is on the new stream",
        () -> !pipeline.checkpoint().text("stream_id").equals(stream));
  }

  /** Changes a server's setting until a connector has met the error. */
  void spell(MySqlServer server, TcpProxy link, String variable, String value, String error) {
    awaitRecovery();
    long before = logged(error);
    try (Connection admin = server.connect()) {
      String usual = Queries.string(admin, "SELECT @@GLOBAL." + variable);
      Queries.execute(admin, "SET GLOBAL " + variable + " = " + value);
      link.cut();
      pipeline.await("a connector meets " + error, () -> logged(error) > before + 1);
      Queries.execute(admin, "SET GLOBAL " + variable + " = " + usual);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns with the source stalled inside a transaction of which the target has written part. */
  void enterHugeTransaction() {
    sourceLink.stallAfter(BULK_BYTES * 17 / 10);
    pipeline.sql("UPDATE bulk SET round = round + 1");
    String open = "SELECT 1 FROM information_schema.innodb_trx WHERE trx_rows_modified > 3000";
    pipeline.await("the target holds part of the transaction", () -> !target.query(open).isEmpty());
  }

  void requireWholeRounds() {
    String rounds = "SELECT DISTINCT round FROM " + pipeline.sink().database() + ".bulk";
    assertThat(target.column(rounds)).hasSize(1);
  }

  /** How often the workers have logged this. */
  long logged(String text) {
    return workers.stream().mapToLong(worker -> logged(worker, text)).sum();
  }

  private static long logged(ConnectWorker worker, String text) {
    return worker.log().lines().filter(line -> line.contains(text)).count();
  }

  void awaitTransfers(int count) {
    transfers.awaitMore(count);
  }

  /** Waits until new transfers have reached the target, and the auditor has seen them. */
  void awaitRecovery() {
    awaitTransfers(3);
    pipeline.awaitCaughtUp().awaitCopied();
    auditor.awaitMore(1);
  }

  /** Ends the load, requires that the target is equal, and says how much was done. */
  String finish() {
    awaitRecovery();
    transfers.stop();
    pipeline.awaitEqual().sink().awaitVerifiedAgain();
    auditor.stop();
    assertThat(pipeline.tableStatus().values())
        .allSatisfy(row -> assertThat(row.number("mismatches") + row.number("repairs")).isZero());
    return "%d transfers, %d audits"
        .formatted(earlierTransfers + transfers.transactions(), auditor.transactions());
  }

  @Override
  public void close() {
    MySqlServer primary = source;
    MySqlServer replica = standby;
    Workload load = transfers;
    try (primary;
        replica;
        target;
        kafka;
        sourceLink;
        targetLink;
        load;
        auditor) {
      workers.forEach(ConnectWorker::close);
    }
  }
}
