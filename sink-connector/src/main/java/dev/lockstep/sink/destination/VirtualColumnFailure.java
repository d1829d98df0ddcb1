package dev.lockstep.sink.destination;

import dev.lockstep.common.table.TableId;

/**
 * The target cannot write or delete a row, perhaps because it cannot compute a virtual column for
 * it. MySQL adds such a column without a look at the rows, so a source can hold rows that no
 * statement could write.
 */
public final class VirtualColumnFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient TableId table;

  public VirtualColumnFailure(TableId table, String error) {
    super(error);
    this.table = table;
  }

  public TableId table() {
    return table;
  }
}
