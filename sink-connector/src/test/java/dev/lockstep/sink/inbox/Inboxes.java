package dev.lockstep.sink.inbox;

import java.util.List;

/** The applying thread's side of an inbox. */
public final class Inboxes {
  private Inboxes() {}

  /** An inbox that has the heap to itself. */
  public static Inbox alone() {
    return new Inbox(new HeapBudget(Runtime.getRuntime().maxMemory()).join());
  }

  public static Inbox flowing() {
    Inbox inbox = alone();
    inbox.seek(0);
    inbox.takeSeek();
    return inbox;
  }

  public static List<Long> takeOffsets(Inbox inbox) throws InterruptedException {
    return inbox.take(1).stream().map(Inbox.Item::offset).toList();
  }
}
