package dev.lockstep.common.stream;

/**
 * A message and its place in the stream.
 *
 * @param stream an id that is new whenever the source starts without a stored offset
 * @param run an id that is new with every connection to the binlog
 * @param seq counts the run's records from 0, without holes
 */
public record Envelope(String stream, String run, long seq, Message message) {
  /** The format version of the records that hold one row as a struct. */
  public static final int ROWS_VERSION = 1;

  /** The format version of control records. */
  public static final int VERSION = 3;

  /** The format version of packs and fragments, which is the latest that a reader knows. */
  public static final int PACK_VERSION = 4;
}
