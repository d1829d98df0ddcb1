package dev.lockstep.common.position;

/**
 * One of a server's binlog files. A server begins a new file whenever it starts.
 *
 * @param created in epoch seconds. It tells the file from one of the same number that the server
 *     wrote before it was restored or its binlog was reset.
 */
public record FileId(long number, long created) {
  /**
   * Whether the server had closed {@code other} by the time that it began this file. The times give
   * no order, since MySQL stamps a file with the start of the statement that has filled the last
   * one.
   */
  public boolean follows(FileId other) {
    return number > other.number || (number == other.number && created != other.created);
  }
}
