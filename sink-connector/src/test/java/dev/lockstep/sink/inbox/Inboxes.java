package dev.lockstep.sink.inbox;

import java.util.List;

/** The applying thread's side of an inbox. */
public final class Inboxes {
  private Inboxes() {}

  public static Inbox flowing() {
    Inbox inbox = new Inbox();
    inbox.seek(0);
    inbox.takeSeek();
    return inbox;
  }

  public static List<Long> takeOffsets(Inbox inbox) throws InterruptedException {
    return inbox.take(1).stream().map(Inbox.Item::offset).toList();
  }
}
