package dev.lockstep.common.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class MeasuredTest {
  @Test
  void isNaNBeforeTheFirstMeasurementAndOnceTheLastIsOld() {
    AtomicLong nanos = new AtomicLong();
    Measured measured = new Measured(nanos::get);
    assertThat(measured.get()).isNaN();

    measured.set(5);
    nanos.addAndGet(Measured.MAX_AGE.toNanos());
    assertThat(measured.get()).isEqualTo(5);

    nanos.incrementAndGet();
    assertThat(measured.get()).isNaN();
  }
}
