package dev.lockstep.source.binlog;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.binlog.event.Event;
import dev.lockstep.source.binlog.event.FileCursor;
import dev.lockstep.source.binlog.event.GtidEvents;
import dev.lockstep.source.binlog.event.Unreplicable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Short binlog dumps that answer what no SQL query can. Each opens its own connection. */
public record BinlogProbe(Endpoint endpoint, String serverUuid) {
  /**
   * When the binlog file was created, as in {@link Boundary#fileCreated}.
   *
   * @throws Refusal if the server has no such file, or the file ends before the offset
   */
  public long fileCreated(FilePosition at) throws IOException {
    try (DumpConnection dump = DumpConnection.open(endpoint, serverUuid, at, false)) {
      return dump.read(event -> event.type() == Event.FORMAT_DESCRIPTION ? event.seconds() : null);
    }
  }

  /**
   * Whether a dump by GTID would miss a transaction that has no GTID. The server starts such a dump
   * in the last file that it can, and never looks into the files before that one.
   */
  public boolean wouldSkipAnonymous(GtidSet read, FilePosition from, String lastFile)
      throws IOException {
    FileCursor cursor = new FileCursor();
    GtidEvents gtids = new GtidEvents();
    try (DumpConnection dump = DumpConnection.open(endpoint, serverUuid, from, false)) {
      return dump.read(
          event -> {
            cursor.verify(event);
            int type = event.type();
            if (type == Event.ROTATE && event.isArtificial()) {
              cursor.open(event);
              if (cursor.position().file().equals(lastFile)) {
                return false;
              }
            } else if (type == Event.FORMAT_DESCRIPTION) {
              cursor.describe(event);
            } else if (type == Event.ANONYMOUS_GTID) {
              return true;
            } else if (type == Event.GTID || type == Event.TAGGED_GTID) {
              GtidEvents.Gtid gtid = gtids.decode(event);
              if (!read.contains(GtidSet.EMPTY.with(gtid.origin(), gtid.number()))) {
                return false;
              }
            }
            return null;
          });
    } catch (Refusal e) {
      // With gtid_mode=ON the server sends an error in place of such a transaction.
      if (serverSaid(e, "anonymous transaction")) {
        return true;
      }
      throw e;
    }
  }

  /**
   * Whether a file from {@code from} on lacks the event with which a server closes it, at a
   * rotation or a shutdown. A file that cannot be read counts as such.
   */
  public boolean crashedSince(FilePosition from, String lastFile) throws IOException {
    FileCursor cursor = new FileCursor();
    AtomicBoolean closed = new AtomicBoolean(true);
    try (DumpConnection dump = DumpConnection.open(endpoint, serverUuid, from, false)) {
      return dump.read(
          event -> {
            cursor.verify(event);
            if (event.type() != Event.ROTATE || !event.isArtificial()) {
              closed.set(event.type() == Event.ROTATE || event.type() == Event.STOP);
              return null;
            } else if (!closed.get()) {
              return true;
            }
            cursor.open(event);
            return cursor.position().file().equals(lastFile) ? false : null;
          });
    } catch (Refusal unreadable) {
      return true;
    }
  }

  /**
   * Refuses if a binlog reset has replaced the boundary's file by another of the same name. A
   * purged file is no evidence of a reset.
   */
  public void requireSameFile(Boundary read) throws IOException {
    try {
      if (fileCreated(read.file()) != read.fileCreated()) {
        throw Unreplicable.reset();
      }
    } catch (Refusal e) {
      if (serverSaid(e, "position > file size")) {
        throw Unreplicable.reset();
      }
      if (!serverSaid(e, "Could not find first log file") && !serverSaid(e, "Could not open log")) {
        throw e;
      }
    }
  }

  private static boolean serverSaid(Refusal refusal, String words) {
    return refusal.getCause() instanceof SQLException error
        && String.valueOf(error.getMessage()).contains(words);
  }
}
