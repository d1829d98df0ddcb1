package dev.lockstep.sink.tables;

import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.LayoutText;
import org.jspecify.annotations.Nullable;

/**
 * How the stream's rows become a shaped table's. Its components' names are part of the format.
 *
 * @param stream the stream's columns; null if the table has them all
 * @param caveat why the table may come to differ unseen
 */
public record Mapping(TableShape shape, @Nullable LayoutText stream, @Nullable String caveat) {
  public static final Mapping WHOLE = new Mapping(TableShape.WHOLE, null, null);

  public static Mapping of(TableShape shape, Layout stream) {
    return new Mapping(shape, shape.excluded().isEmpty() ? null : LayoutText.of(stream), null);
  }

  public Mapping withCaveat(@Nullable String why) {
    return new Mapping(shape, stream, why);
  }
}
