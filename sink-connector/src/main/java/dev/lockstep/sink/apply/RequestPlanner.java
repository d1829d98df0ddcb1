package dev.lockstep.sink.apply;

import dev.lockstep.common.sequence.RequestPacer;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Link;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.task.Backoff;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.NeededRange;
import dev.lockstep.sink.tables.TargetTable;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Asks the source for the definitions and key ranges that the sink needs, until they arrive. */
final class RequestPlanner {
  /** Keeps a request well below the size of a Kafka record. */
  private static final int MAX_BUCKETS = 50_000;

  /** A source keeps no shape over a restart, and forgets one that it does not hear of. */
  private static final long SHAPE_PAUSE_MILLIS = 20_000;

  private final SinkConfig config;
  private final StreamTopic topic;
  private final StreamReader reader;
  private final LinkMeter linkMeter;
  private final @Nullable String shapeSignature;
  private final InstantSource clock;
  private final RequestPacer pacer;
  private final Backoff setAsideBackoff;
  private List<Request.Need> setAside = List.of();
  private Shape shape;
  private long lastSent;

  RequestPlanner(ApplyContext context, StreamReader reader, LinkMeter linkMeter) {
    this.config = context.config();
    this.topic = context.topic();
    this.reader = reader;
    this.linkMeter = linkMeter;
    this.shape = config.selection().shape();
    this.shapeSignature = shape.signature();
    this.clock = context.clock();
    this.pacer = new RequestPacer(clock);
    this.setAsideBackoff = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30), 2, clock);
  }

  /** Sends one request with all that is due, if anything is and the sink has joined the stream. */
  void offer(SinkState state, long offset) {
    if (reader.position() == null) {
      return;
    }
    boolean catalog = needsCatalog(state);
    List<Request.Need> needs = neededRanges(state);
    if (!pacer.asks(catalog, needs)) {
      catalog = false;
      needs.clear();
    }
    if (setAsideTablesAreDue(state)) {
      catalog |= setAside.size() > Request.MAX_NEEDS;
      setAside.stream().limit(Request.MAX_NEEDS).forEach(needs::add);
    }
    Link link = linkMeter.takeReport();
    if (shapeIsDue(state) || link != null || catalog || !needs.isEmpty()) {
      lastSent = clock.millis();
      topic.request(new Request(config.name(), offset, catalog, needs).with(shape).with(link));
    }
  }

  private boolean needsCatalog(SinkState state) {
    return !state.catalogKnown()
        || !Objects.equals(state.shape(), shapeSignature)
        || state.tables().all().stream()
            .anyMatch(table -> table.waiting() && !table.progress().isSetAside());
  }

  private List<Request.Need> neededRanges(SinkState state) {
    boolean repair = config.onMismatch() == OnMismatch.REPAIR;
    // A first checksum pass would only slow down a copy that is still under way.
    boolean checksums =
        state.checksums()
            && state.tables().all().stream()
                .noneMatch(
                    table ->
                        table.takesChanges()
                            && !table.progress().copied()
                            && table.progress().state() == TableState.COPYING);
    List<Request.Need> needs = new ArrayList<>();
    int buckets = 0;
    for (TargetTable table : state.tables().all()) {
      if (table.takesChanges() && needs.size() < Request.MAX_NEEDS) {
        for (NeededRange needed : table.progress().neededRanges(repair, checksums)) {
          buckets += needed.buckets() == null ? 0 : needed.buckets().chosen().size();
          if (buckets <= MAX_BUCKETS) {
            needs.add(
                new Request.Need(
                    needed.kind(),
                    table.source(),
                    needed.keys(),
                    table.keySignature(),
                    needed.buckets()));
          }
        }
      }
    }
    return needs;
  }

  /**
   * The cause for setting a table aside may end without DDL, or lie on the target, so the sink asks
   * for the table's definition now and then. That may go on for days, hence the longer pauses.
   */
  private boolean setAsideTablesAreDue(SinkState state) {
    List<Request.Need> before = setAside;
    setAside =
        state.tables().all().stream()
            .filter(table -> table.waiting() && table.progress().isSetAside())
            .map(table -> Request.Need.whole(Request.Kind.SCHEMA, table.source()))
            .toList();
    if (!setAside.equals(before)) {
      setAsideBackoff.reset();
      setAsideBackoff.attempted();
    }
    if (setAside.isEmpty() || !setAsideBackoff.isDue()) {
      return false;
    }
    setAsideBackoff.attempted();
    return true;
  }

  private boolean shapeIsDue(SinkState state) {
    Shape before = shape;
    shape = state.selected().shape();
    return !shape.equals(Shape.WHOLE)
        && (!shape.equals(before) || clock.millis() - lastSent > SHAPE_PAUSE_MILLIS);
  }
}
