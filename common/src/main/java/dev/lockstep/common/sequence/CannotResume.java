package dev.lockstep.common.sequence;

import dev.lockstep.common.Refusal;

/**
 * A refusal to go on from where a reader of the stream stands. The sink and the publisher each add
 * their ways on to the message. A sink's {@code force} overcomes it by starting over.
 */
public final class CannotResume extends Refusal {
  private static final long serialVersionUID = 1L;

  /** As {@link #restartAt}: nothing in the backlog is usable, so read from the topic's end. */
  public static final long TOPIC_END = Long.MAX_VALUE;

  /** Where the fault lies. */
  public enum Fault {
    /** In the sink's stored state or its tables. */
    TARGET,
    /** The topic does not lead on from the checkpoint, but a later part of it can be joined. */
    STREAM,
    /** As {@link #STREAM}, and the target holds transactions that the source lacks. */
    DIVERGED
  }

  private final Fault fault;
  private final long restartAt;

  public CannotResume(String problem, long restartAt) {
    this(Fault.TARGET, problem, restartAt);
  }

  public CannotResume(Fault fault, String problem, long restartAt) {
    super(problem);
    this.fault = fault;
    this.restartAt = restartAt;
  }

  /** The topic does not lead on, and nothing in the backlog can be joined. */
  public static CannotResume inStream(String problem) {
    return new CannotResume(Fault.STREAM, problem, TOPIC_END);
  }

  public Fault fault() {
    return fault;
  }

  /** The offset to read from after starting over. */
  public long restartAt() {
    return restartAt;
  }
}
