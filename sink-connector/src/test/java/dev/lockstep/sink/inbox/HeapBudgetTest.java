package dev.lockstep.sink.inbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HeapBudgetTest {
  private final HeapBudget budget = new HeapBudget(512 << 20);
  private final HeapBudget.Share first = budget.join();
  private final HeapBudget.Share second = budget.join();

  @Test
  void sinksTakeTurnsWithLargeRowsOnly() throws InterruptedException {
    assertThat(first.reserveFor(1L << 30)).isTrue();
    assertThat(second.reserveFor(1000L)).isTrue();
    assertThat(second.reserveFor(20L << 20)).isFalse();
    first.close();
    assertThat(second.reserveFor(20L << 20)).isTrue();
  }

  @Test
  void buffersShrinkAsSinksJoinAndGrowAsTheyLeave() {
    assertThat(first.limit(8000)).isEqualTo(8000);
    List<HeapBudget.Share> more = Stream.generate(budget::join).limit(14).toList();
    assertThat(first.limit(8000)).isEqualTo(2000);
    more.forEach(HeapBudget.Share::close);
    assertThat(first.limit(8000)).isEqualTo(8000);
  }
}
