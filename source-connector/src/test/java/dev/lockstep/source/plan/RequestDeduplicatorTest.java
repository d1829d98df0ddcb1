package dev.lockstep.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.TableId;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

class RequestDeduplicatorTest {
  private static final TableId TABLE = Tables.id("orders");

  private final RequestDeduplicator answers = new RequestDeduplicator(100);

  @Test
  void aSinkThatIsStillInAnEarlierRunIsOwedNothing() {
    assertThat(answers.owes(TABLE, TableScan.Kind.COPY, 100)).isFalse();
    assertThat(answers.owesCatalog(100)).isFalse();
    assertThat(answers.owes(TABLE, TableScan.Kind.COPY, 101)).isTrue();
    assertThat(answers.owesCatalog(101)).isTrue();
  }

  @Test
  void aSinkIsOwedNothingUntilItHasReadTheLatestAnswer() {
    LongConsumer earlier = answers.range(TABLE, TableScan.Kind.COPY);
    LongConsumer latest = answers.range(TABLE, TableScan.Kind.COPY);
    earlier.accept(150);
    assertThat(answers.owes(TABLE, TableScan.Kind.COPY, 160)).as("not yet in Kafka").isFalse();

    latest.accept(200);
    assertThat(answers.owes(TABLE, TableScan.Kind.COPY, 200)).isFalse();
    assertThat(answers.owes(TABLE, TableScan.Kind.COPY, 201)).isTrue();
    assertThat(answers.owes(TABLE, TableScan.Kind.CHECKSUM, 160)).isTrue();
    assertThat(answers.owes(Tables.id("users"), TableScan.Kind.COPY, 160)).isTrue();
  }
}
