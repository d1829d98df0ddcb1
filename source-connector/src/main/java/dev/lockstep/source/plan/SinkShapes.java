package dev.lockstep.source.plan;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Layout;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The shapes that sinks have named in their requests. Sinks repeat them, so none needs to survive a
 * restart.
 */
public final class SinkShapes {
  private static final Duration FORGET_AFTER = Duration.ofMinutes(10);

  /**
   * The most shapes of one table that a checksum covers. A sink that is left out asks again, which
   * puts it first.
   */
  private static final int MAX_SHAPES = 64;

  private record Heard(Shape shape, Instant at) {}

  private final InstantSource clock;
  private final Map<String, Heard> bySink = new HashMap<>();

  public SinkShapes(InstantSource clock) {
    this.clock = clock;
  }

  synchronized void note(Request request) {
    if (request.shape() != null && request.connector() != null) {
      bySink.put(request.connector(), new Heard(request.shape(), clock.instant()));
    }
  }

  /**
   * The table's shapes that a checksum is to cover. A shape that does not suit the table is left
   * out, since its sink refuses it anyway.
   */
  public synchronized List<TableShape> of(Layout table) {
    bySink.values().removeIf(heard -> heard.at().plus(FORGET_AFTER).isBefore(clock.instant()));
    return bySink.values().stream()
        .sorted(Comparator.comparing(Heard::at).reversed())
        .map(heard -> heard.shape().of(table.table(), table.names()))
        .filter(shape -> !shape.whole() && suits(shape, table))
        .distinct()
        .limit(MAX_SHAPES)
        .toList();
  }

  private static boolean suits(TableShape shape, Layout table) {
    try {
      shape.matcher(table);
      return true;
    } catch (TableRefusal | IllegalArgumentException e) {
      return false;
    }
  }
}
