package dev.lockstep.sink.apply;

import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.NeededRange;
import dev.lockstep.sink.tables.TargetTable;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Asks the source for the schemas and key ranges that the sink needs, repeating until they arrive.
 */
final class RequestPlanner {

  private static final int MAX_NEEDS = 500;

  /** Keeps a request well below the size of a Kafka record. */
  private static final int MAX_BUCKETS = 50_000;

  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long MAX_PAUSE_MILLIS = 8_000;

  private static final long MAX_SET_ASIDE_PAUSE_MILLIS = 30_000;

  /** A source keeps no shape over a restart, and forgets one that it does not hear of. */
  private static final long SHAPE_PAUSE_MILLIS = 20_000;

  private record Subject(
      Request.@Nullable Kind kind, @Nullable TableId table, @Nullable KeyRange mismatched) {}

  private final SinkConfig config;
  private final StreamTopic topic;
  private final @Nullable String shapeSignature;
  private final InstantSource clock;
  private Set<Subject> asked = Set.of();
  private long pause = FIRST_PAUSE_MILLIS;
  private long lastAsked;
  private Shape shape;
  private long lastSent;
  private List<TableId> setAside = List.of();
  private long setAsidePause;
  private long setAsideAsked;

  RequestPlanner(SinkConfig config, StreamTopic topic, InstantSource clock) {
    this.config = config;
    this.topic = topic;
    this.shape = config.selection().shape();
    this.shapeSignature = config.selection().shape().signature();
    this.clock = clock;
  }

  /** Sends a request at once if there is a new need, and repeats an unchanged one with backoff. */
  void offer(SinkState state, long offset) {
    Shape before = shape;
    shape = state.selected().shape();
    if (!shape.equals(Shape.WHOLE)
        && (!shape.equals(before) || clock.millis() - lastSent > SHAPE_PAUSE_MILLIS)) {
      send(Request.reporting(config.name(), offset, null));
    }
    boolean repair = config.onMismatch() == OnMismatch.REPAIR;
    List<Request.Need> needs = new ArrayList<>();
    boolean catalog = !state.catalogKnown() || !Objects.equals(state.shape(), shapeSignature);
    // A first checksum pass would only slow down a copy that is still under way.
    boolean checksums =
        state.checksums()
            && state.tables().all().stream()
                .noneMatch(
                    table ->
                        table.takesChanges()
                            && !table.progress().copied()
                            && table.progress().state() == TableState.COPYING);
    int buckets = 0;
    for (TargetTable table : state.tables().all()) {
      catalog |= table.waiting() && !table.progress().isSetAside();
      if (table.takesChanges() && needs.size() < MAX_NEEDS) {
        for (NeededRange needed : table.progress().neededRanges(repair, checksums)) {
          buckets += needed.buckets() == null ? 0 : needed.buckets().chosen().size();
          if (buckets <= MAX_BUCKETS) {
            needs.add(
                new Request.Need(
                    needed.kind(),
                    table.source(),
                    needed.keys(),
                    table.keyShape(),
                    needed.buckets()));
          }
        }
      }
    }
    Set<Subject> subjects = new HashSet<>();
    needs.forEach(
        need ->
            subjects.add(
                new Subject(
                    need.kind(),
                    need.table(),
                    need.keys().upTo() == null && need.buckets() == null ? null : need.keys())));
    if (catalog) {
      subjects.add(new Subject(null, null, null));
    }
    long now = clock.millis();
    if (buckets > MAX_BUCKETS / 50 && now - lastAsked < FIRST_PAUSE_MILLIS) {
      return;
    }
    boolean anyNew = !asked.containsAll(subjects);
    asked = subjects;
    if (subjects.isEmpty() || (!anyNew && now - lastAsked < pause)) {
      askForSetAsideTables(state, offset, now);
      return;
    }
    pause = anyNew ? FIRST_PAUSE_MILLIS : Math.min(MAX_PAUSE_MILLIS, pause * 3 / 2);
    lastAsked = now;
    send(new Request(config.name(), offset, catalog, needs));
  }

  /**
   * Asks for the definitions of the tables that are set aside, since the cause may end without DDL,
   * or lie on the target. This is a request of its own, since a source of format 1 cannot read it.
   */
  private void askForSetAsideTables(SinkState state, long offset, long now) {
    List<TableId> tables =
        state.tables().all().stream()
            .filter(table -> table.waiting() && table.progress().isSetAside())
            .map(TargetTable::source)
            .toList();
    if (!tables.equals(setAside)) {
      setAside = tables;
      setAsidePause = FIRST_PAUSE_MILLIS;
      setAsideAsked = now;
    } else if (!tables.isEmpty() && now - setAsideAsked >= setAsidePause) {
      setAsidePause = Math.min(MAX_SET_ASIDE_PAUSE_MILLIS, setAsidePause * 2);
      setAsideAsked = now;
      boolean all = tables.size() > MAX_NEEDS;
      send(
          new Request(
              config.name(),
              offset,
              all,
              tables.stream()
                  .limit(MAX_NEEDS)
                  .map(table -> Request.Need.whole(Request.Kind.SCHEMA, table))
                  .toList()));
    }
  }

  private void send(Request request) {
    lastSent = clock.millis();
    topic.request(request.with(shape));
  }
}
