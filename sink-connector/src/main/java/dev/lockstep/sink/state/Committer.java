package dev.lockstep.sink.state;

/** The one way to commit the sink's state, for the packages below the apply loop. */
public interface Committer {
  /** Commits the state with all whole transactions and chunks so far, or throws {@link Fenced}. */
  void commit() throws InterruptedException;
}
