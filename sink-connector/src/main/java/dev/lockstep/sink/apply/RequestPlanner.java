package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.Progress;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the source what the sink lacks, again and again until it is there. Sending has its own
 * thread, so that a slow broker never holds up applying.
 */
public final class RequestPlanner {
  private static final Logger LOG = LoggerFactory.getLogger(RequestPlanner.class);
  private static final int MAX_NEEDS = 500;
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long MAX_PAUSE_MILLIS = 8_000;

  private record Subject(Request.@Nullable Kind kind, @Nullable TableId table) {}

  private final String connector;
  private final Map<String, Object> clientConfig;
  private final String topic;
  private final BlockingQueue<Request> next = new ArrayBlockingQueue<>(1);
  private Set<Subject> asked = Set.of();
  private long pause = FIRST_PAUSE_MILLIS;
  private long lastAsked;

  public RequestPlanner(String connector, Map<String, Object> clientConfig, String topic) {
    this.connector = connector;
    this.clientConfig = clientConfig;
    this.topic = topic;
  }

  /** Asks at once for anything new, and ever more rarely for the same. */
  public void offer(SinkState state, boolean repair, long offset) {
    List<Request.Need> needs = new ArrayList<>();
    boolean catalog = !state.catalogKnown();
    // A first pass would only slow down a copy that is still under way.
    boolean checksums =
        state.checksums()
            && state.replicas().all().stream()
                .noneMatch(replica -> replica.following() && !replica.progress().copied());
    for (TargetTable replica : state.replicas().all()) {
      catalog |= replica.waiting();
      if (replica.following() && needs.size() < MAX_NEEDS) {
        for (Progress.NeededRange needed : replica.progress().neededRanges(repair, checksums)) {
          needs.add(
              new Request.Need(needed.kind(), replica.source(), needed.keys(), replica.keyShape()));
        }
      }
    }
    Set<Subject> subjects = new HashSet<>();
    needs.forEach(need -> subjects.add(new Subject(need.kind(), need.table())));
    if (catalog) {
      subjects.add(new Subject(null, null));
    }
    long now = System.currentTimeMillis();
    boolean news = !asked.containsAll(subjects);
    asked = subjects;
    if (subjects.isEmpty() || (!news && now - lastAsked < pause)) {
      return;
    }
    pause = news ? FIRST_PAUSE_MILLIS : Math.min(MAX_PAUSE_MILLIS, pause * 3 / 2);
    lastAsked = now;
    next.clear();
    next.add(new Request(Request.VERSION, connector, offset, catalog, needs));
  }

  public void run() throws InterruptedException {
    Request request = next.take();
    try (RequestSender sender = new RequestSender(clientConfig, topic)) {
      while (true) {
        try {
          sender.send(request);
        } catch (IOException e) {
          if (e.getCause() != null && e.getCause().getCause() instanceof AuthorizationException) {
            throw new Refusal(e.getMessage() + ". Let the kafka.* account write to it.");
          }
          LOG.warn("A request will be repeated: {}", e.getMessage());
        }
        request = next.take();
      }
    }
  }
}
