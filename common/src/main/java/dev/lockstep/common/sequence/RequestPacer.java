package dev.lockstep.common.sequence;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.task.Backoff;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a reader of the stream asks the source for what it lacks. A request can be lost, so
 * a new need is asked for at once, and an old one again and again with growing pauses.
 */
public final class RequestPacer {
  private static final Duration FIRST_PAUSE = Duration.ofMillis(500);

  /** A request with more buckets is so large that even a new need waits for the first pause. */
  private static final int MANY_BUCKETS = 1_000;

  /** A need without the start of an open range, which moves with every chunk that arrives. */
  private record Subject(Request.Kind kind, @Nullable TableId table, @Nullable KeyRange keys) {
    static final Subject CATALOG = new Subject(Request.Kind.SCHEMA, null, null);
  }

  private final InstantSource clock;
  private final Backoff backoff;
  private Set<Subject> asked = Set.of();
  private long lastAsked;

  public RequestPacer(InstantSource clock) {
    this.clock = clock;
    this.backoff = new Backoff(FIRST_PAUSE, Duration.ofSeconds(8), 1.5, clock);
  }

  /** Takes all that the reader lacks now. If it returns true, the caller must send the request. */
  public boolean asks(boolean catalog, List<Request.Need> needs) {
    Set<Subject> subjects = new HashSet<>(catalog ? Set.of(Subject.CATALOG) : Set.of());
    int buckets = 0;
    for (Request.Need need : needs) {
      boolean open = need.keys().upTo() == null && need.buckets() == null;
      subjects.add(new Subject(need.kind(), need.table(), open ? null : need.keys()));
      buckets += need.buckets() == null ? 0 : need.buckets().chosen().size();
    }
    if (buckets > MANY_BUCKETS && clock.millis() - lastAsked < FIRST_PAUSE.toMillis()) {
      return false;
    } else if (!asked.containsAll(subjects)) {
      backoff.reset();
    }
    asked = subjects;
    if (subjects.isEmpty() || !backoff.isDue()) {
      return false;
    }
    backoff.attempted();
    lastAsked = clock.millis();
    return true;
  }
}
