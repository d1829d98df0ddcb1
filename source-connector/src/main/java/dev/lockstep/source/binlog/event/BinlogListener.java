package dev.lockstep.source.binlog.event;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import org.jspecify.annotations.Nullable;

/** Receives the binlog, group by group, on the reader's thread. Any method may block. */
public interface BinlogListener {

  /** Comes before anything else of a group. A boundary includes the group if it contains the id. */
  void begin(Position id, long commitMillis) throws InterruptedException;

  /** A change to a captured table. The layout is one instance while the table map is unchanged. */
  void row(Layout layout, @Nullable Row before, @Nullable Row after, boolean cascades)
      throws InterruptedException;

  /** Any statement but transaction control: DDL, or DML that was logged as text. */
  void statement(LoggedStatement statement) throws InterruptedException;

  /** Ends every group, empty ones and DDL too. */
  void commit(Boundary end) throws InterruptedException;

  /**
   * Progress between groups, first as soon as the connection stands. It never goes backwards.
   *
   * @param caughtUp the server has had nothing to send for a second
   */
  void idle(Boundary at, boolean caughtUp) throws InterruptedException;
}
