package dev.lockstep.common.sequence;

import dev.lockstep.common.Refusal;

/**
 * A refusal to go on from the checkpoint, which {@code force} overcomes by starting over. The
 * sink's apply loop adds the ways on to the message, since only it knows where the topic ends and
 * which tables {@code force} would drop.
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

  public Fault fault() {
    return fault;
  }

  /** The offset to read from after starting over. */
  public long restartAt() {
    return restartAt;
  }
}
