package dev.lockstep.testbed.joined;

import java.util.function.Supplier;

/**
 * What the joined test holds the product to. {@link Oracle} checks the first five whenever all has
 * come to rest. The others concern single commits, which only the simulation can see.
 */
public enum Promise {
  /** A table that is {@code verified} has the source's rows, in its sink's shape. */
  VERIFIED_MEANS_EQUAL,

  /** What only a target had is still there, or in {@code displaced_rows}. */
  NO_ROW_IS_LOST_UNSAVED,

  /** No table, state, binlog or published topic gets a value that its connector withholds. */
  NO_WITHHELD_VALUE_APPEARS,

  /** A consumer that applies the published events ends with the source's tables. */
  TOPICS_ADD_UP,

  /** Once the source is quiet, each table is verified or set aside, and no task has stopped. */
  EVERYTHING_ENDS,

  /** After each commit, a copied table is as the source's was at the checkpoint. */
  ONLY_STATES_OF_THE_SOURCE,

  /** Kafka is told of no offset that the target has not committed. */
  DURABLE_BEFORE_ACKNOWLEDGED,

  /** A delayed sink commits no transaction before its time. */
  DELAY_HOLDS,

  /** A task that has a successor changes nothing. */
  FENCED_TASKS_ARE_HARMLESS;

  /** A promise that the product has broken. */
  public static final class Broken extends AssertionError {
    private static final long serialVersionUID = 1L;

    private Broken(Promise promise, String how, Throwable cause) {
      super(promise + " is broken: " + how, cause);
    }
  }

  public void require(boolean kept, Supplier<String> otherwise) {
    if (!kept) {
      throw broken(otherwise.get(), null);
    }
  }

  public Broken broken(String how, Throwable cause) {
    return new Broken(this, how, cause);
  }
}
