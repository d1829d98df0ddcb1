package dev.lockstep.testbed.checksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Request;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.proxy.TcpProxy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DistantTargetIT {
  private static final String SNAPSHOT = "WITH CONSISTENT SNAPSHOT";
  private static final int TABLES = 12;

  private final TcpProxy link = TcpProxy.to(Shared.target().port());
  private final Pipeline pipeline = Pipeline.create();

  @BeforeEach
  void connectThroughTheLink() {
    pipeline.withoutTls().sinkConfig("database.port", link.port());
  }

  @AfterEach
  void close() {
    pipeline.close();
    link.close();
  }

  @Test
  void commitsNoLaterChangeWhileAChecksumsSnapshotIsOnItsWay() {
    CompletableFuture<Boolean> overtaken = new CompletableFuture<>();
    link.before(
        SNAPSHOT,
        () -> {
          pipeline.sql("INSERT INTO t VALUES (2)");
          // This is the link's delay. A sink that did not wait would commit the row meanwhile.
          LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
          String rows = "SELECT COUNT(*) FROM " + pipeline.sink().database() + ".t";
          overtaken.complete(Shared.target().value(rows).equals("2"));
        });

    pipeline.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)").start();

    pipeline.await("the snapshot has arrived", overtaken::isDone);
    assertThat(overtaken).isCompletedWithValue(false);
    pipeline.awaitVerified().awaitEqual();
  }

  @Test
  void checksSmallTablesInSharedSnapshotsAndTellsTheSourceOfItsLink() {
    for (int i = 0; i < TABLES; i++) {
      pipeline.sql(
          "CREATE TABLE t%d (id INT PRIMARY KEY)".formatted(i),
          "INSERT INTO t%d VALUES (1)".formatted(i));
    }
    pipeline.startSource();
    pipeline.await("the pass is in the topic", () -> pipeline.records("checksum").size() >= TABLES);
    AtomicInteger snapshots = new AtomicInteger();
    AtomicInteger digests = new AtomicInteger();
    count(SNAPSHOT, snapshots);
    count("SHA2(", digests);
    link.delay(Duration.ofMillis(3));

    pipeline.startSink().awaitVerified();

    assertThat(snapshots).hasValueBetween(1, digests.get() - 1);
    pipeline.await(
        "the sink names its link",
        () -> pipeline.textOf(Request.topicFor(pipeline.topic())).contains("x-link"));
  }

  private void count(String text, AtomicInteger statements) {
    link.before(
        text,
        () -> {
          statements.incrementAndGet();
          count(text, statements);
        });
  }
}
