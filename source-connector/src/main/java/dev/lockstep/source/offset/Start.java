package dev.lockstep.source.offset;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.server.ResumeCheck;
import dev.lockstep.source.server.SourceServer;
import dev.lockstep.source.server.Unresumable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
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

  /** Stores an offset although no run begins. */
  public interface OffsetWriter {
    void write(String why, Map<String, ?> offset) throws InterruptedException;
  }

  private final Endpoint endpoint;
  private final boolean force;
  private final OffsetWriter writer;

  public Start(Endpoint endpoint, boolean force, OffsetWriter writer) {
    this.endpoint = endpoint;
    this.force = force;
    this.writer = writer;
  }

  public static void verify(Endpoint endpoint, SourceServer server, SourceOffset offset)
      throws SQLException, IOException, InterruptedException {
    ResumeCheck.verify(
        endpoint,
        server,
        offset.serverUuid(),
        offset.position(),
        offset.file(),
        offset.fileCreated());
  }

  public SourceOffset from(SourceServer server, @Nullable Map<String, ?> stored)
      throws SQLException, IOException, InterruptedException {
    if (stored != null) {
      try {
        SourceOffset offset = SourceOffset.decode(stored);
        verify(endpoint, server, offset);
        return offset.withForced(force);
      } catch (Unresumable refusal) {
        throwUnlessForced(refusal, stored);
      }
    }
    Position now = server.gtidsOn() ? server.executed() : server.end();
    return SourceOffset.fresh(now, server.uuid()).withForced(force);
  }

  private void throwUnlessForced(Unresumable refusal, Map<String, ?> stored)
      throws InterruptedException {
    boolean spent = Objects.equals(stored.get(SourceOffset.FORCED), true);
    if (force && spent) {
      throw new Refusal(refusal.getMessage() + "\n" + Settings.FORCE_SPENT);
    } else if (force) {
      LOG.warn("Starting a new stream, since force=true and: {}", refusal.getMessage());
      return;
    } else if (spent) {
      Map<String, Object> armed = new HashMap<>(stored);
      armed.put(SourceOffset.FORCED, false);
      writer.write("The source cannot resume; force is armed again.", armed);
    }
    throw refusal;
  }
}
