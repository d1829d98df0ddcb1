package dev.lockstep.sink.inbox;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.LongStream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

class DeliveriesTest {
  private final Deliveries deliveries = new Deliveries();

  @Test
  void namesTheOffsetsThatWereConsumedAndNotDelivered() {
    deliveries.seek(10);
    put(10, 11);
    deliveries.consumedUpTo(15);
    assertThatThrownBy(this::put).hasMessageContaining("offsets 12 to 14 ");
  }

  @Test
  void noticesThatNothingWasDeliveredSinceASeek() {
    deliveries.seek(0);
    put();
    deliveries.consumedUpTo(1);
    assertThatThrownBy(() -> put(1)).hasMessageContaining("offset 0 ");
  }

  @Test
  void acceptsMarkersAPauseAndTheOldOffsetAroundASeek() {
    assertThatCode(
            () -> {
              deliveries.consumedUpTo(7);
              put();
              deliveries.seek(10);
              put(11, 13, 20);
              deliveries.consumedUpTo(21);
              put();
              deliveries.consumedUpTo(21);
              put(22);
              deliveries.seek(10);
              deliveries.consumedUpTo(23);
              put();
              deliveries.consumedUpTo(10);
              put(11);
            })
        .doesNotThrowAnyException();
  }

  @Test
  void forgetsTheConsumedOffsetOnceReadingGoesBack() {
    assertThatCode(
            () -> {
              deliveries.seek(10);
              put(10, 11);
              deliveries.consumedUpTo(12);
              put(0);
              put(1);
              deliveries.seek(0);
              put();
              put(0);
            })
        .doesNotThrowAnyException();
  }

  private void put(long... offsets) {
    deliveries.accept(
        LongStream.of(offsets)
            .mapToObj(offset -> new SinkRecord("t", 0, null, null, null, "", offset))
            .toList());
  }
}
