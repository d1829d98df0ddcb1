package dev.lockstep.common.stream;

/**
 * A message and its place in the stream.
 *
 * @param stream new with every fresh start of the source
 * @param run new with every connection to the binlog
 * @param seq counts the run's records from 0, without holes
 */
public record Envelope(String stream, String run, long seq, Message message) {
  /** The version of the records' format. */
  public static final int VERSION = 1;
}
