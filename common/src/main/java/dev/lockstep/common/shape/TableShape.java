package dev.lockstep.common.shape;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.Sha256;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Shape} means for one table. Its components' names are part of the format.
 *
 * @param excluded in the table's order and spelling
 */
public record TableShape(List<String> excluded, @Nullable Condition filter) {
  public static final TableShape WHOLE = new TableShape(List.of(), null);

  public boolean whole() {
    return excluded.isEmpty() && filter == null;
  }

  /** The name under which a checksum has this shape's digest. */
  public String id() {
    return hash(
        excluded.stream().map(Names::quote).toList() + (filter == null ? "" : filter.canonical()));
  }

  /**
   * Tests rows of the stream's layout. Throws {@link TableRefusal} if the filter does not suit it.
   */
  public Predicate<Row> matcher(Layout stream) {
    return filter == null ? row -> true : new RowMatcher(stream).of(filter);
  }

  static String hash(String text) {
    return Sha256.hex(text.getBytes(UTF_8)).substring(0, 16);
  }
}
