package dev.lockstep.common.mysql;

import java.sql.SQLException;

/** Something that Lockstep has found out about a server, and that is expected to end by itself. */
public final class TransientCondition extends SQLException {
  private static final long serialVersionUID = 1L;

  public TransientCondition(String message) {
    super(message);
  }

  TransientCondition(SQLException answer) {
    super(answer.getMessage(), answer.getSQLState(), answer.getErrorCode());
  }
}
