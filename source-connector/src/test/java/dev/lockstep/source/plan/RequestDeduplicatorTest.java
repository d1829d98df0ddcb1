package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.TableId;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

class RequestDeduplicatorTest {
  private static final TableId TABLE = Tables.id("orders");

  private final RequestDeduplicator deduplicator = new RequestDeduplicator(100);

  @Test
  void ignoresASinkThatIsStillInAnEarlierRun() {
    assertThat(deduplicator.shouldServe(TABLE, TableScan.Kind.COPY, 100)).isFalse();
    assertThat(deduplicator.shouldServeCatalog(100)).isFalse();
    assertThat(deduplicator.shouldServe(TABLE, TableScan.Kind.COPY, 101)).isTrue();
    assertThat(deduplicator.shouldServeCatalog(101)).isTrue();
  }

  @Test
  void ignoresASinkUntilItHasReadTheLatestAnswer() {
    LongConsumer earlier = deduplicator.range(TABLE, TableScan.Kind.COPY);
    LongConsumer latest = deduplicator.range(TABLE, TableScan.Kind.COPY);
    earlier.accept(150);
    assertThat(deduplicator.shouldServe(TABLE, TableScan.Kind.COPY, 160))
        .as("not yet in Kafka")
        .isFalse();

    latest.accept(200);
    assertThat(deduplicator.shouldServe(TABLE, TableScan.Kind.COPY, 200)).isFalse();
    assertThat(deduplicator.shouldServe(TABLE, TableScan.Kind.COPY, 201)).isTrue();
    assertThat(deduplicator.shouldServe(TABLE, TableScan.Kind.CHECKSUM, 160)).isTrue();
    assertThat(deduplicator.shouldServe(Tables.id("users"), TableScan.Kind.COPY, 160)).isTrue();
  }
}
