package dev.lockstep.sink.mysql;

import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.Force;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.TargetTables;
import org.jspecify.annotations.Nullable;

/**
 * What a task keeps from one attempt on its target to the next: its epoch or, while a new sink has
 * stored nothing, the state itself.
 */
public final class TaskEpoch {
  private volatile @Nullable Long epoch;
  private boolean stored;
  private boolean fenced;

  // The state itself, used only until the sink has stored state on the target.
  private Checkpoint checkpoint = Checkpoint.NONE;
  private Force force = Force.ARMED;
  private long skipTo = -1;

  /** Another task has taken the target over, so the next attempt waits until that one is gone. */
  public void markFenced() {
    fenced = true;
  }

  boolean isFenced() {
    return fenced;
  }

  void tookOver() {
    fenced = false;
  }

  /** The epoch is null until this task has fenced all earlier ones. */
  @Nullable Long epoch() {
    return epoch;
  }

  void begin(long raised) {
    stored = true;
    epoch = raised;
    keepUnstored(Checkpoint.NONE, Force.ARMED, -1);
  }

  /** Makes the next attempt fence all other tasks again. */
  void forgetEpoch() {
    epoch = null;
  }

  /** Whether the target has state of this sink. */
  boolean isStored() {
    return stored;
  }

  void setStored(boolean found) {
    stored = found;
  }

  SinkState unstoredState() {
    return new SinkState(checkpoint, new TargetTables(), force, skipTo);
  }

  void keepUnstored(Checkpoint next, Force nextForce, long nextSkipTo) {
    checkpoint = next;
    force = nextForce;
    skipTo = nextSkipTo;
  }
}
