package dev.lockstep.sink.apply;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.state.Force;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.Destination;
import dev.lockstep.sink.destination.StateStore;
import dev.lockstep.sink.destination.VirtualColumnFailure;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.schema.Losses;
import dev.lockstep.sink.schema.VirtualColumns;
import dev.lockstep.sink.tables.TargetTable;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A task's attempts on its target, as steps that the caller drives from one thread. Each attempt
 * begins from what the target has committed, so nothing in memory outlives a lost connection. After
 * {@link #start} or {@link #step} returns false or throws, the next call must be {@code start}.
 */
public final class ApplyLoop {
  private static final Logger LOG = LoggerFactory.getLogger(ApplyLoop.class);

  private record Attempt(Destination destination, Applier applier) {}

  private final ApplyContext context;
  private final Applier.Lasting lasting;
  private @Nullable Attempt attempt;

  private boolean tablesChecked;
  private @Nullable TableId failingVirtual;
  private long virtualDroppedUntil;
  private @Nullable Preview preview;

  /** What the preview has found; null before it has ended. */
  private @Nullable Long usableFrom;

  /** Where the topic ended when this task joined it as a new sink; -1 if it had a position. */
  private long backlogEnd = -1;

  /** Where a new sink joins the topic again, since its backlog breaks there; -1 if it does not. */
  private long rejoinAt = -1;

  public ApplyLoop(ApplyContext context) {
    this.context = context;
    StreamReader reader = new StreamReader(context.config().gapWaitMillis(), context.clock());
    LinkMeter link = new LinkMeter(context.clock());
    this.lasting =
        new Applier.Lasting(
            reader,
            new RequestPlanner(context, reader, link),
            new StopSearch(context.config(), context.clock()),
            new WholeCopies(),
            link);
  }

  /**
   * Loads the state, and has the task seek to its checkpoint. Returns false if {@code force} has
   * wiped the state instead.
   */
  public boolean start(Destination destination) throws IOException, InterruptedException {
    attempt = null;
    preview = null;
    try {
      Startup.Ready ready = Startup.load(context, destination, !tablesChecked, rejoinAt);
      if (!tablesChecked && ready.state().committed().sequencer().position() == null) {
        backlogEnd = ready.topicEnd();
      }
      tablesChecked = true;
      rejoinAt = -1;
      for (TargetTable table : ready.state().tables().all()) {
        if (table.takesChanges()
            && (table.departures().virtualDropped() || table.target().equals(failingVirtual))) {
          VirtualColumns.drop(destination.schema(), table, ready.batch());
        }
      }
      failingVirtual = null;
      if (usableFrom == null && Preview.isNeeded(ready)) {
        preview = new Preview(context, ready);
      } else {
        ready.schemas().useRecordsFrom(Objects.requireNonNullElse(usableFrom, 0L));
      }
      attempt = new Attempt(destination, new Applier(context, ready, lasting, virtualDroppedUntil));
      context.inbox().seek(lasting.stopSearch().begin(ready.state().committed(), ready.topicEnd()));
      return true;
    } catch (CannotResume refusal) {
      startOverOrThrow(destination, refusal);
      return false;
    }
  }

  /** Applies records from the inbox, or none. Returns false if the attempt is over. */
  public boolean step(List<Inbox.Item> items) throws IOException, InterruptedException {
    Attempt current = requireNonNull(attempt);
    if (lasting.stopSearch().searching()) {
      current.destination().keepAlive();
      return lasting.stopSearch().read(items);
    } else if (preview != null) {
      current.destination().keepAlive();
      usableFrom = preview.read(items);
      return usableFrom == null;
    }
    try {
      return current.applier().step(items);
    } catch (CannotResume refusal) {
      if (breaksInBacklog(refusal, current.applier().next())) {
        LOG.warn("Joining the topic again past a break in its backlog: {}", refusal.getMessage());
        rejoinAt = Math.min(refusal.restartAt(), backlogEnd);
        current.destination().rollback();
      } else {
        startOverOrThrow(current.destination(), refusal);
      }
    } catch (VirtualColumnFailure failure) {
      LOG.info(
          "Writing to {} without its last virtual columns for now: {}",
          failure.table(),
          failure.getMessage());
      failingVirtual = failure.table();
      virtualDroppedUntil = current.applier().next();
      current.destination().rollback();
    }
    return false;
  }

  /**
   * Whether the source's history breaks at a point that was in the topic before this sink came. All
   * that the sink has applied is then in the topic too, so the target holds no only copy.
   */
  private boolean breaksInBacklog(CannotResume refusal, long next) {
    return !context.config().stopPoint().isSet()
        && (refusal.fault() == CannotResume.Fault.DIVERGED
            ? next < backlogEnd
            : refusal.fault() == CannotResume.Fault.STREAM && refusal.restartAt() < backlogEnd);
  }

  /** Whether the caller must leave the inbox alone, and give the next step no items. */
  public boolean delays() {
    return requireNonNull(attempt).applier().delays();
  }

  /** How long the caller may wait for records before the next step. */
  public long maxWaitMillis() {
    return requireNonNull(attempt).applier().maxWaitMillis();
  }

  /** Whether this attempt has shown that the target works. */
  public boolean progressed() {
    return requireNonNull(attempt).applier().progressed();
  }

  private void startOverOrThrow(Destination destination, CannotResume refusal)
      throws IOException, InterruptedException {
    destination.rollback();
    StateStore store = destination.store();
    boolean force = context.config().force();
    if (!force || store.force() != Force.ARMED) {
      throw new Refusal(
          refusal.getMessage()
              + "\n"
              + wayThatKeepsTables(refusal.fault())
              + new Losses(destination.schema()).forceOffer(store.ownedTables(), true, force));
    }
    LOG.warn("Starting over, since force=true and: {}", refusal.getMessage());
    store.wipe(refusal.restartAt());
  }

  /** A refusal of the target's own state names its remedy itself. */
  private String wayThatKeepsTables(CannotResume.Fault fault)
      throws IOException, InterruptedException {
    if (fault == CannotResume.Fault.TARGET) {
      return "";
    }
    TopicExtent extent = context.topic().extent();
    return """
    %sTo keep the tables, have the sink go on from the topic's end, as lockstep follow --sink '%s' \
    does. It then replaces the rows that differ from the source's, and saves what only the target \
    had in displaced_rows. For that, stop the connector, send this request, and resume the connector:
    PATCH /connectors/%s/offsets with {"offsets": [{"partition": {"kafka_topic": "%s", \
    "kafka_partition": 0}, "offset": {"kafka_offset": %d}}]}
    """
        .formatted(
            fault == CannotResume.Fault.DIVERGED
                ? "The target may hold the only copy of those transactions, and is left as it is. "
                : "",
            context.config().name(),
            URLEncoder.encode(context.config().name(), UTF_8).replace("+", "%20"),
            context.config().topic(),
            extent == null ? 0 : extent.end());
  }
}
