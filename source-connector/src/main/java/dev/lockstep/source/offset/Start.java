package dev.lockstep.source.offset;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.TransientCondition;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.source.binlog.event.Unreplicable;
import dev.lockstep.source.config.SourceConfig;
import dev.lockstep.source.server.ResumeCheck;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.source.server.Unresumable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides where a task starts: at its stored offset, or with a new stream.
 *
 * <p>Every offset that a task with {@code force=true} writes is marked, and {@code force} never
 * discards a marked offset. So a config that was left at true does not turn a later refusal into a
 * new stream.
 */
public final class Start {
  private static final Logger LOG = LoggerFactory.getLogger(Start.class);

  /** Writes a notice, and with it stores an offset, although no run has begun. */
  public interface OffsetWriter {
    void write(Message.Notice notice, Map<String, ?> offset) throws InterruptedException;
  }

  private final Endpoint endpoint;
  private final boolean force;
  private final @Nullable Position startPosition;
  private final boolean copiesOnRequest;
  private final OffsetWriter writer;

  /** What each other server had received when this task first saw it. */
  private final Map<String, GtidSet> retrieved = new HashMap<>();

  public Start(Endpoint endpoint, SourceConfig config, OffsetWriter writer) {
    this.endpoint = endpoint;
    this.force = config.force();
    this.startPosition = config.startPosition();
    this.copiesOnRequest = config.copiesOnRequest();
    this.writer = writer;
  }

  /** Throws unless a run can begin at the offset. Tells sinks if the server may have lost rows. */
  public void verify(SourceServer server, SourceOffset offset)
      throws SQLException, IOException, InterruptedException {
    FilePosition file = offset.file();
    ResumeCheck check = new ResumeCheck(endpoint, server, offset.serverUuid(), offset.position());
    try {
      check.verify(file, offset.fileCreated());
    } catch (Unresumable refusal) {
      if (refusal.historyLost()) {
        announce(
            Message.Notice.Loss.EVIDENT,
            "The source's binlog has lost a part that the stream was read from, so the target may"
                + " have rows that the source lacks. The source's task says how to go on.",
            offset);
      }
      throw refusal;
    }
    if (file != null && check.mayHaveLostCommits(file, offset.fileCreated())) {
      announce(
          Message.Notice.Loss.POSSIBLE,
          "The source has crashed and does not sync every commit, so it may have lost some. The"
              + " next checksum pass will tell.",
          offset);
    }
  }

  private void announce(Message.Notice.Loss loss, String text, SourceOffset offset)
      throws InterruptedException {
    LOG.warn("Telling the sinks: {}", text);
    writer.write(new Message.Notice(text, null, loss), offset.encode());
  }

  public SourceOffset from(SourceServer server, @Nullable Map<String, ?> stored)
      throws SQLException, IOException, InterruptedException {
    if (stored != null) {
      try {
        SourceOffset offset = SourceOffset.decode(stored);
        verify(server, offset);
        requireRelayLogApplied(server, offset);
        return offset.withForced(force);
      } catch (Unresumable refusal) {
        if (!isForced(refusal, stored)) {
          throw force ? new Refusal(refusal.getMessage() + "\n" + Settings.FORCE_SPENT) : refusal;
        }
      } catch (TransientCondition stillApplying) {
        if (!isForced(stillApplying, stored)) {
          throw stillApplying;
        }
      }
    }
    Position at =
        stored == null && startPosition != null
            ? verified(server, startPosition)
            : server.gtidsOn() ? server.executed() : server.end();
    SourceOffset fresh = SourceOffset.fresh(at, server.uuid()).withForced(force);
    // With first.copy=on_request, sinks ask for their own first checksums, so the first full pass
    // waits for one interval.
    return copiesOnRequest
        ? fresh.withCursor(
            new Cursor(Cursor.Pass.NONE, List.of(), false, System.currentTimeMillis()))
        : fresh;
  }

  /** Refuses a {@code start.position} from which this server cannot send its binlog. */
  private Position verified(SourceServer server, Position position)
      throws SQLException, IOException {
    try {
      new ResumeCheck(endpoint, server, server.uuid(), position).verify(null, 0);
      return position;
    } catch (Unresumable e) {
      throw new Refusal(
          "The stream cannot begin at start.position. %s Correct it, or remove it: sinks that adopt then reconcile more rows."
              .formatted(
                  String.valueOf(e.getMessage()).replace(Unreplicable.FORCE_OFFER, "").strip()));
    }
  }

  /**
   * After a failover, sinks may hold more than the stored offset says. They would take a replica
   * that has not applied those transactions yet for one that has lost them.
   */
  private void requireRelayLogApplied(SourceServer server, SourceOffset offset)
      throws SQLException {
    String uuid = server.uuid();
    if (!uuid.equals(offset.serverUuid())) {
      retrieved.putIfAbsent(uuid, server.retrieved());
      GtidSet missing = requireNonNull(retrieved.get(uuid)).minus(server.executed());
      if (!missing.isEmpty()) {
        throw ResumeCheck.stillApplying(missing);
      }
    }
  }

  /** Whether {@code force} overrides the obstacle. Without it, this clears the offset's mark. */
  private boolean isForced(Exception obstacle, Map<String, ?> stored) throws InterruptedException {
    boolean spent = Objects.equals(stored.get(SourceOffset.FORCED), true);
    if (force && !spent) {
      LOG.warn("Starting a new stream, since force=true and: {}", obstacle.getMessage());
    } else if (!force && spent) {
      Map<String, Object> armed = new HashMap<>(stored);
      armed.put(SourceOffset.FORCED, false);
      writer.write(new Message.Notice("The source cannot resume; force is armed again."), armed);
    }
    return force && !spent;
  }
}
