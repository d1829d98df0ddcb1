package dev.lockstep.admin.await;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.state.TableState;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import java.time.Instant;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class TableRequestTest {
  private static final TableId TABLE = new TableId("shop", "orders");

  private static TableStatus table(String state, int verifiedAt, long copies, boolean passOpen) {
    return new TableStatus(
        TABLE,
        TABLE,
        TableState.valueOf(state.toUpperCase(Locale.ROOT)),
        TableStatus.Standing.REPLICATED,
        null,
        9,
        9,
        9,
        Instant.ofEpochSecond(verifiedAt),
        0,
        0,
        new TableStatus.Detail(copies, passOpen));
  }

  @Test
  void ignoresAPassThatBeganBeforeTheRequest() {
    TableRequest request =
        new TableRequest("sink", Request.Kind.CHECKSUM, table("verified", 1, 0, true), false);
    assertThat(request.takeDue()).isTrue();
    request.observe(table("verified", 1, 0, true), false);
    assertThat(request.takeDue()).isFalse();
    request.observe(table("verified", 2, 0, false), false);
    assertThat(request.outcome()).isEmpty();
    assertThat(request.takeDue()).isTrue();
    request.observe(table("verified", 3, 0, false), false);
    assertThat(request.outcome().map(TableOutcome::result)).contains(TableOutcome.Result.EQUAL);
  }

  @Test
  void ignoresPassesInTheSinksBacklog() {
    TableRequest request =
        new TableRequest("sink", Request.Kind.CHECKSUM, table("verified", 1, 0, false), true);
    request.observe(table("verified", 2, 0, false), true);
    assertThat(request.takeDue()).isFalse();

    request.observe(table("verified", 3, 0, true), false);
    assertThat(request.takeDue()).isTrue();
    request.observe(table("verified", 4, 0, false), false);
    assertThat(request.outcome()).isEmpty();

    request.observe(table("verified", 5, 0, false), false);
    assertThat(request.outcome().map(TableOutcome::result)).contains(TableOutcome.Result.EQUAL);
  }

  @Test
  void seesARecopyThatEndedBetweenTwoReadings() {
    TableRequest request =
        new TableRequest("sink", Request.Kind.RECOPY, table("copied", 1, 4, false), false);
    request.observe(table("copied", 1, 4, false), false);
    assertThat(request.outcome()).isEmpty();
    request.observe(table("copied", 1, 5, false), false);
    assertThat(request.outcome().map(TableOutcome::result)).contains(TableOutcome.Result.COPIED);
  }

  @Test
  void endsWhenItsTableIsDropped() {
    TableRequest request =
        new TableRequest("sink", Request.Kind.CHECKSUM, table("copied", 1, 0, false), false);
    request.observe(null, false);
    assertThat(request.outcome().map(TableOutcome::result))
        .contains(TableOutcome.Result.UNFINISHED);
  }
}
