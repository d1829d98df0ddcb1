package dev.lockstep.source.walk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.table.TableId;
import dev.lockstep.source.view.Tables;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

class AnswersTest {
  private static final TableId TABLE = Tables.id("orders");

  private final Answers answers = new Answers(100);

  @Test
  void aSinkThatIsStillInAnEarlierRunIsOwedNothing() {
    assertThat(answers.owes(TABLE, Walk.Kind.COPY, 100)).isFalse();
    assertThat(answers.owesCatalog(100)).isFalse();
    assertThat(answers.owes(TABLE, Walk.Kind.COPY, 101)).isTrue();
    assertThat(answers.owesCatalog(101)).isTrue();
  }

  @Test
  void aSinkIsOwedNothingUntilItHasReadTheLatestAnswer() {
    LongConsumer earlier = answers.range(TABLE, Walk.Kind.COPY);
    LongConsumer latest = answers.range(TABLE, Walk.Kind.COPY);
    earlier.accept(150);
    assertThat(answers.owes(TABLE, Walk.Kind.COPY, 160)).as("not yet in Kafka").isFalse();

    latest.accept(200);
    assertThat(answers.owes(TABLE, Walk.Kind.COPY, 200)).isFalse();
    assertThat(answers.owes(TABLE, Walk.Kind.COPY, 201)).isTrue();
    assertThat(answers.owes(TABLE, Walk.Kind.CHECKSUM, 160)).isTrue();
    assertThat(answers.owes(Tables.id("users"), Walk.Kind.COPY, 160)).isTrue();
  }
}
