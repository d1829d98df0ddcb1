package dev.lockstep.source.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.FilePosition;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class DatabaseCollationsTest {
  private final List<String> asked = new ArrayList<>();
  private long head = 500;
  private String current = "latin1_bin";

  private final DatabaseCollations collations =
      new DatabaseCollations(
          (database, like) -> {
            asked.add(database);
            return new DatabaseCollations.Answer(current, at(head));
          });

  @Test
  void aBacklogAsksOnceForEachDatabase() throws InterruptedException {
    for (long txn = 1; txn <= head; txn++) {
      assertThat(collations.forStatement(txn % 2 == 1 ? "a" : "b", at(txn))).isEqualTo(current);
    }
    assertThat(asked).containsExactly("a", "b");
  }

  @Test
  void aStatementThatIsLoggedAfterTheAnswerAsksAgain() throws InterruptedException {
    collations.forStatement("a", at(head));
    head++;
    current = "utf8mb4_bin";
    assertThat(collations.forStatement("a", at(head))).isEqualTo("utf8mb4_bin");
  }

  private static FilePosition at(long offset) {
    return new FilePosition("binlog.000001", offset);
  }
}
