package dev.lockstep.common.stream;

/**
 * Has a method for each kind of {@link Message.Content}. None has a default, so a new kind does not
 * compile until every reader of the stream says what it does with it.
 *
 * @param <X> what the reader may throw
 */
public interface MessageVisitor<X extends Exception> {
  void resume(Message.Resume resume) throws X;

  void heartbeat(Message.Heartbeat heartbeat) throws X;

  void change(Message.Change change) throws X;

  void ddl(Message.Ddl ddl) throws X;

  void unreadable(Message.Unreadable unreadable) throws X;

  void columns(Message.Columns columns) throws X;

  void schemas(Message.Schemas schemas) throws X;

  void range(Message.Range range) throws X;

  void rows(Message.Rows rows) throws X;

  void rangeEnd(Message.RangeEnd rangeEnd) throws X;

  void checksum(Message.Checksum checksum) throws X;

  void stalled(Message.Stalled stalled) throws X;

  void recopy(Message.Recopy recopy) throws X;
}
