package dev.lockstep.sink.tables;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A {@link Mapping}, ready for rows. */
public final class RowMapper {
  private final Layout stream;
  private final @Nullable List<Integer> kept;
  private final Predicate<Row> filter;
  private final @Nullable String obstacle;

  RowMapper(TableId source, Layout target, Mapping mapping) {
    stream = mapping.stream() == null ? target : mapping.stream().layout(source);
    kept = mapping.stream() == null ? null : stream.positionsWithout(mapping.shape().excluded());
    Predicate<Row> matcher = row -> false;
    String why = null;
    try {
      matcher = mapping.shape().matcher(stream);
    } catch (TableRefusal e) {
      why = e.reason();
    }
    filter = matcher;
    obstacle = why;
  }

  /** The layout of the table's rows in the stream. */
  public Layout stream() {
    return stream;
  }

  /** Why the filter cannot be applied since DDL; null if it can. */
  public @Nullable String obstacle() {
    return obstacle;
  }

  public boolean keeps(Row streamed) {
    return filter.test(streamed);
  }

  public Row project(Row streamed) {
    return kept == null ? streamed : streamed.project(kept);
  }
}
