package dev.lockstep.common.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ControlMessagesTest {
  private static final TableId TABLE = new TableId("shop", "t");

  private final ControlMessages messages = new ControlMessages();

  @Test
  void joinsAMessageWhoseFragmentsInterleaveWithAnotherRuns() throws InterruptedException {
    Message stalled = new Message.Stalled(TABLE, "x".repeat(100), false);
    List<Message> whole = new ArrayList<>();
    for (Message.Fragment fragment : fragmentsOf(stalled)) {
      whole.add(messages.whole(new Envelope("stream", "old", 0, fragment)));
      whole.add(messages.whole(new Envelope("stream", "new", 0, fragment)));
    }
    assertThat(whole).filteredOn(message -> message != null).containsExactly(stalled, stalled);
  }

  @Test
  void passesOverALargeRow() throws InterruptedException {
    Image row = new Image.Plain(new Row("x".repeat(100)));
    for (Message.Fragment fragment : fragmentsOf(new Message.Rows(TABLE, "", List.of(row)))) {
      assertThat(messages.whole(new Envelope("stream", "run", 0, fragment))).isNull();
    }
  }

  private static List<Message.Fragment> fragmentsOf(Message message) throws InterruptedException {
    List<Message.Fragment> fragments = new ArrayList<>();
    Fragments.split(message, 50, fragments::add);
    return fragments;
  }
}
