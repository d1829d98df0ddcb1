package dev.lockstep.source.server;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.TransientCondition;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.binlog.BinlogProbe;
import dev.lockstep.source.binlog.event.Unreplicable;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a stored position means on this server what it meant when it was stored.
 *
 * @param serverUuid the server that the position was read from
 */
public record ResumeCheck(
    Endpoint endpoint, SourceServer server, String serverUuid, Position position) {
  /**
   * Returns if the stream can go on from the position with nothing lost.
   *
   * @param file how far the first server's binlog had been read, if known
   * @param fileCreated when that file was begun; 0 if unknown
   * @throws Unresumable if the position cannot be resumed here
   */
  public void verify(@Nullable FilePosition file, long fileCreated)
      throws SQLException, IOException {
    String actualUuid = server.uuid();
    boolean sameServer = actualUuid.equalsIgnoreCase(serverUuid);
    if (position instanceof GtidSet gtids) {
      gtids(gtids, sameServer);
      if (sameServer && file != null) {
        if (hasFile(file, fileCreated)) {
          requireGtidsSince(gtids, file);
        } else {
          requirePurged(gtids, file);
        }
      }
    } else if (!sameServer) {
      throw refusal(
          ("it was read from the server with server_uuid %s, and this one is %s. File names repeat"
               + " on every server, so the position means nothing here. Point database.hostname at"
               + " the first server; with gtid_mode=ON, a new stream is safe across failovers.")
              .formatted(serverUuid, actualUuid));
    } else if (!hasFile((FilePosition) position, fileCreated)) {
      throw refusal(
          "its binlog file was purged. Raise binlog_expire_logs_seconds above the longest outage.");
    }
  }

  /**
   * Whether the server has crashed since it wrote this place in its binlog, while it does not sync
   * every commit. Its tables and its binlog may then have lost different transactions, of which the
   * stream shows nothing.
   */
  public boolean mayHaveLostCommits(FilePosition file, long fileCreated)
      throws SQLException, IOException {
    return server.uuid().equals(serverUuid)
        && !server.unsyncedSettings().isEmpty()
        && server.startedSince(fileCreated)
        && new BinlogProbe(endpoint, serverUuid).crashedSince(file, server.end().file());
  }

  private void gtids(GtidSet gtids, boolean sameServer) throws SQLException {
    if (!server.gtidsOn()) {
      throw refusal("it is a GTID set, and gtid_mode is not ON. Turn GTIDs on again.");
    }
    GtidSet missing = gtids.minus(server.logged());
    if (!missing.isEmpty() && !sameServer && server.isReplica()) {
      throw stillApplying(missing);
    }
    if (!missing.isEmpty() && sameServer) {
      throw lost(
          "the server no longer has the GTIDs %s, so its binlog was reset or it was restored."
              .formatted(missing));
    }
    if (!missing.isEmpty()) {
      throw refusal(
          "this server (%s) has not executed the GTIDs %s, which were read from %s. Let it catch up, or point database.hostname at a server that has them. If none has, the targets hold the only copy of those transactions."
              .formatted(server.uuid(), missing, serverUuid));
    }
    GtidSet lost = server.purged().minus(gtids);
    if (!lost.isEmpty()) {
      throw refusal(
          ("the GTIDs %s are still needed, and were purged from its binlog. Point database.hostname"
                  + " at a server that has them, and raise binlog_expire_logs_seconds.")
              .formatted(lost));
    }
  }

  /** Returns false if the file was purged. Throws if the binlog no longer leads through it. */
  private boolean hasFile(FilePosition file, long created) throws SQLException, IOException {
    List<FilePosition> files = server.files();
    if (file.fileNumber() < files.get(0).fileNumber()) {
      return false;
    }
    FilePosition found =
        files.stream()
            .filter(candidate -> candidate.file().equals(file.file()))
            .findAny()
            .orElseThrow(() -> reset("it has no file " + file.file()));
    if (found.offset() < file.offset()) {
      throw reset(
          "%s ends at %d, before %d".formatted(found.file(), found.offset(), file.offset()));
    }
    if (created != 0) {
      long actual = new BinlogProbe(endpoint, serverUuid).fileCreated(file);
      if (actual != created) {
        throw reset(
            "%s was begun at %s, not at %s"
                .formatted(
                    file.file(), Instant.ofEpochSecond(actual), Instant.ofEpochSecond(created)));
      }
    }
    return true;
  }

  private void requireGtidsSince(GtidSet gtids, FilePosition file)
      throws SQLException, IOException {
    // Each change of gtid_mode starts a new file.
    String lastFile = server.end().file();
    if (!lastFile.equals(file.file())
        && new BinlogProbe(endpoint, serverUuid).wouldSkipAnonymous(gtids, file, lastFile)) {
      throw refusal(
          "transactions without a GTID were logged after it, while gtid_mode was not ON, and a"
              + " GTID position cannot account for them.");
    }
  }

  /**
   * A purge adds the removed files' GTIDs to gtid_purged. A reset to a later file number leaves it
   * empty.
   */
  private void requirePurged(GtidSet gtids, FilePosition file) throws SQLException {
    if (!gtids.isEmpty() && server.purged().isEmpty()) {
      throw reset(file.file() + " is gone, yet no GTID counts as purged");
    }
  }

  public static TransientCondition stillApplying(GtidSet missing) {
    return new TransientCondition(
        "it is a replica that has not executed the GTIDs %s yet. If they will never come, point database.hostname at a server that has them. %s"
            .formatted(missing, Unreplicable.FORCE_OFFER));
  }

  private Unresumable reset(String evidence) {
    return lost("the server's binlog was reset or cut short: " + evidence + ".");
  }

  private Unresumable lost(String why) {
    return new Unresumable(
        problem(why)
            + " If the server has lost transactions, as in a restore or a crash with"
            + " sync_binlog=0, the targets may hold the only copy of them.",
        true);
  }

  private Unresumable refusal(String why) {
    return new Unresumable(problem(why));
  }

  private String problem(String why) {
    return "Cannot resume from position '%s' on %s: %s"
        .formatted(position, endpoint.address(), why);
  }
}
