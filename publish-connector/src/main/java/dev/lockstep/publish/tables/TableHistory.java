package dev.lockstep.publish.tables;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Doubts;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A durable log of the tables' states, which are too large for a source offset. An offset names the
 * {@link Range} of the log that holds for it, so entries that were written later do no harm.
 */
public interface TableHistory {
  int VERSION = 2;

  /** The entries of one {@code writer}, from the offset {@code first} to {@code last}. */
  record Range(String writer, long first, long last) {}

  /**
   * All that is known of one table from here on, or without a table, of the column lists.
   *
   * @param state null once the table is gone, or if it is not published
   * @param watched what the selection remembers of the table, if anything
   * @param doubts the rest of what the selection remembers, if there are column lists
   */
  record Entry(
      int v,
      @Nullable TableId table,
      @Nullable PublishedTable state,
      @JsonInclude(JsonInclude.Include.NON_NULL) Doubts.@Nullable Known watched,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Doubts doubts) {
    static Entry of(TableId table, @Nullable PublishedTable state, Doubts.@Nullable Known watched) {
      return new Entry(VERSION, table, state, watched, null);
    }

    /**
     * This entry for the stream of another server.
     *
     * @param patterns gives a pattern of a column list by that server's names
     * @param start where that stream begins
     */
    public Entry on(RenameRules names, UnaryOperator<String> patterns, Position start) {
      return new Entry(
          v,
          table == null ? null : names.apply(table),
          state == null ? null : state.on(names, start),
          watched == null ? null : watched.renamed(names, patterns),
          doubts == null ? null : doubts.renamed(names, patterns));
    }

    static Entry of(@Nullable Doubts doubts) {
      return new Entry(VERSION, null, null, null, doubts);
    }
  }

  /**
   * Reads the range's entries, perhaps without those that a later one of the same table replaces.
   */
  List<Entry> read(Range range) throws IOException, InterruptedException;

  /** Reads all entries that any task of this connector has written and the log still has. */
  List<Entry> readAll() throws IOException, InterruptedException;

  /**
   * Returns once the entries, at least one, are durable.
   *
   * @param range the range to extend, which this instance has returned; null to begin a new one
   */
  Range append(@Nullable Range range, List<Entry> entries) throws IOException;
}
