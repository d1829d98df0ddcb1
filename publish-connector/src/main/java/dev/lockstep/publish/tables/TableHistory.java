package dev.lockstep.publish.tables;

import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A durable log of the tables' states, which are too large for a source offset. An offset names the
 * {@link Range} of the log that holds for it, so entries that were written later do no harm.
 */
public interface TableHistory {
  int VERSION = 1;

  /** The entries of one {@code writer}, from the offset {@code first} to {@code last}. */
  record Range(String writer, long first, long last) {}

  /** A table's new state; null once it is gone. */
  record Entry(int v, TableId table, @Nullable PublishedTable state) {}

  /** It may leave out an entry that a later one of the same table replaces. */
  List<Entry> read(Range range) throws IOException, InterruptedException;

  /**
   * Returns once the entries, at least one, are durable.
   *
   * @param range the range to extend, which this instance has returned; null to begin a new one
   */
  Range append(@Nullable Range range, List<Entry> entries) throws IOException, InterruptedException;
}
