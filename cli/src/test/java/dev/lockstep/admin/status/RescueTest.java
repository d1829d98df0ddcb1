package dev.lockstep.admin.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.sequence.Copies;
import dev.lockstep.common.stream.TopicExtent;
import org.junit.jupiter.api.Test;

class RescueTest {
  private static final Copies.Start COPY = new Copies.Start(10, 0);

  @Test
  void isPossibleWhileTheTopicHoldsTheCopysFirstRecord() {
    assertThat(Rescue.of(COPY, "id", new TopicExtent("id", 10, 99)).possible()).isTrue();
    assertThat(Rescue.of(COPY, "id", new TopicExtent("id", 11, 99)).possible()).isFalse();
  }

  @Test
  void isNotPossibleFromAnotherTopicOfTheSameName() {
    assertThat(Rescue.of(COPY, "id", new TopicExtent("new", 0, 99)).possible()).isFalse();
  }

  @Test
  void isUnknownIfKafkaDoesNotAnswer() {
    assertThat(Rescue.of(COPY, "id", null).possible()).isNull();
  }
}
