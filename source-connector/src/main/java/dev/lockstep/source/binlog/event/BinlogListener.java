package dev.lockstep.source.binlog.event;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import org.jspecify.annotations.Nullable;

/**
 * Receives the binlog on the reader's thread, one event group (a transaction or a DDL statement) at
 * a time. Any method may block.
 */
public interface BinlogListener {

  /** Starts a group. A boundary lies past the group if its position contains {@code id}. */
  void begin(Position id, long commitMillis) throws InterruptedException;

  /** A change to a captured table. The layout is one instance while the table map is unchanged. */
  void row(Layout layout, @Nullable Row before, @Nullable Row after, boolean cascades)
      throws InterruptedException;

  /** Stands for the rest of an event's changes to a captured table, which cannot be decoded. */
  void unreadable(TableId table, String reason, boolean cascades) throws InterruptedException;

  /** Any statement but transaction control: DDL, or DML that was logged as text. */
  void statement(LoggedStatement statement) throws InterruptedException;

  /** Ends every group, empty ones and DDL too. */
  void commit(Boundary end) throws InterruptedException;

  /**
   * Reports the position between groups, starting as soon as the dump begins. The position never
   * goes backwards.
   *
   * @param caughtUp the server has had nothing to send for a second
   */
  void idle(Boundary at, boolean caughtUp) throws InterruptedException;
}
