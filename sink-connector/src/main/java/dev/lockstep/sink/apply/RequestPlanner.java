package dev.lockstep.sink.apply;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Asks the source for what the sink lacks, again and again until it is there. */
public final class RequestPlanner {

  private static final int MAX_NEEDS = 500;
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long MAX_PAUSE_MILLIS = 8_000;

  private record Subject(Request.@Nullable Kind kind, @Nullable TableId table) {}

  private final SinkConfig config;
  private final StreamTopic topic;
  private final InstantSource clock;
  private Set<Subject> asked = Set.of();
  private long pause = FIRST_PAUSE_MILLIS;
  private long lastAsked;

  RequestPlanner(SinkConfig config, StreamTopic topic, InstantSource clock) {
    this.config = config;
    this.topic = topic;
    this.clock = clock;
  }

  /** Asks at once for anything new, and ever more rarely for the same. */
  public void offer(SinkState state, long offset) {
    boolean repair = config.onMismatch() == OnMismatch.REPAIR;
    List<Request.Need> needs = new ArrayList<>();
    boolean catalog = !state.catalogKnown();
    // A first pass would only slow down a copy that is still under way.
    boolean checksums =
        state.checksums()
            && state.tables().all().stream()
                .noneMatch(owned -> owned.following() && !owned.progress().copied());
    for (TargetTable owned : state.tables().all()) {
      catalog |= owned.waiting();
      if (owned.following() && needs.size() < MAX_NEEDS) {
        for (Progress.NeededRange needed : owned.progress().neededRanges(repair, checksums)) {
          needs.add(
              new Request.Need(needed.kind(), owned.source(), needed.keys(), owned.keyShape()));
        }
      }
    }
    Set<Subject> subjects = new HashSet<>();
    needs.forEach(need -> subjects.add(new Subject(need.kind(), need.table())));
    if (catalog) {
      subjects.add(new Subject(null, null));
    }
    long now = clock.millis();
    boolean news = !asked.containsAll(subjects);
    asked = subjects;
    if (subjects.isEmpty() || (!news && now - lastAsked < pause)) {
      return;
    }
    pause = news ? FIRST_PAUSE_MILLIS : Math.min(MAX_PAUSE_MILLIS, pause * 3 / 2);
    lastAsked = now;
    topic.request(new Request(Request.VERSION, config.name(), offset, catalog, needs));
  }
}
