package dev.lockstep.sink.tables;

import dev.lockstep.common.position.Position;
import org.jspecify.annotations.Nullable;

/**
 * Where a target table stands in its life. {@link Progress} makes every move from one phase to
 * another, and {@code docs/internals/table-life.md} draws them.
 */
public sealed interface Phase {
  /** The position from which the stream's changes are applied; null while they are passed over. */
  default @Nullable Position since() {
    return null;
  }

  /** Where the rows that the table holds have come from. */
  OldRows oldRows();

  /** The table waits for its definition in a schema record, and is copied afterwards. */
  record Waiting(OldRows oldRows) implements Phase {}

  /**
   * The table takes changes, while its {@link RangeWork} makes all of its keys equal to the
   * source's. That is a copy if the table lacks rows, and a reconciliation if it has them.
   *
   * @param needsPass whether only a clean checksum pass ends the phase, because a cascade or DDL
   *     may have carried a wrong row's effect into keys that were already done
   */
  record Syncing(Position since, OldRows oldRows, boolean needsPass) implements Phase {}

  /** The table has all of its rows and takes changes. Checksums prove it, or lead to repairs. */
  record Following(Position since) implements Phase {
    @Override
    public OldRows oldRows() {
      return OldRows.FOLLOWED;
    }
  }

  /**
   * The table cannot be replicated for now, while all others flow on.
   *
   * @param resumes {@link Waiting} if the cause lies in the table's definition, and {@link Syncing}
   *     if it lies in values that the source cannot read
   */
  record SetAside(String why, Phase resumes) implements Phase {
    @Override
    public @Nullable Position since() {
      return resumes.since();
    }

    @Override
    public OldRows oldRows() {
      return resumes.oldRows();
    }
  }

  /** The table has left the sink's scope, and is left to its owner as it was. */
  record Released() implements Phase {
    @Override
    public OldRows oldRows() {
      return OldRows.OWN;
    }
  }

  /** The table is a parent that is not on the target. The sink only runs its cascades. */
  record Unwritten() implements Phase {
    @Override
    public OldRows oldRows() {
      return OldRows.OWN;
    }
  }
}
