package dev.lockstep.common.stream;

import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a table on a source gets its rows from, if a Lockstep sink writes to it.
 *
 * @param ancestors the tables that it is a copy of, the nearest first
 * @param hidden whether the list breaks off at a sink whose state a source's account cannot read
 */
public record Lineage(List<Ancestor> ancestors, boolean hidden) {
  public static final Lineage HIDDEN = new Lineage(List.of(), true);

  /** A table on a server, which the connector {@code sink} copies to the next server downstream. */
  public record Ancestor(String serverUuid, TableId table, String sink) {}

  /** The lineage of a copy of {@code parent}, whose own lineage is {@code upstream}. */
  public static Lineage of(Ancestor parent, @Nullable Lineage upstream) {
    return upstream == null
        ? new Lineage(List.of(parent), false)
        : new Lineage(
            Stream.concat(Stream.of(parent), upstream.ancestors.stream()).toList(),
            upstream.hidden);
  }
}
