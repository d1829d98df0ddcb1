package dev.lockstep.source.plan;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.source.emit.StreamLock;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Collects the keys that the stream changes in one table while a chunk of it is read.
 *
 * <p>The window opens at the low watermark, which the snapshot is known to include, and closes at
 * the high watermark, which is known to include the snapshot. So a row whose key is not collected
 * is the same in the snapshot as at the high watermark. A change that cannot be identified by key
 * is a conflict, and the chunk is discarded.
 */
public final class ChangeWindow {
  static final int MAX_KEYS = 10_000;
  private static final long MAX_KEY_BYTES = 2 << 20;

  /** Why a chunk must be discarded. */
  public enum Conflict {
    REDEFINED("its definition keeps changing"),
    TRUNCATED("it keeps being truncated"),
    TOO_MANY_KEYS("too many of its rows change at once"),
    CASCADE("foreign key cascades, which the binlog leaves out, keep reaching it"),
    KEYLESS_CHANGE("it has no key and is never quiet for a millisecond; give it a primary key");

    public final String reason;

    Conflict(String reason) {
      this.reason = reason;
    }
  }

  private final Layout layout;
  private final List<Cascades.Edge> cascades;
  private final Position since;
  private final Set<Row> keys = new HashSet<>();
  private long keyBytes;
  private boolean emptied;
  private @Nullable Position visible;
  private volatile boolean closed;

  /** Read without the stream lock, so that a chunk read can end early. Never reset to null. */
  private volatile @Nullable Conflict conflict;

  /** {@code cascades} are the foreign keys along which another row's change can reach the table. */
  ChangeWindow(Layout layout, List<Cascades.Edge> cascades, Position since) {
    this.layout = layout;
    this.cascades = cascades;
    this.since = since;
  }

  /** Ignores later changes by transactions in {@code alsoVisible}, which the snapshot includes. */
  public void narrow(StreamLock.Held held, Position alsoVisible) {
    held.require();
    visible = alsoVisible;
  }

  void changed(
      Position txn, Layout changed, @Nullable Row before, @Nullable Row after, boolean cascading) {
    if (conflict != null || (visible != null && visible.contains(txn))) {
      return;
    }
    if (cascading && before != null) {
      for (Cascades.Edge edge : cascades) {
        if (edge.key().parent().equals(changed.table())
            && edge.actionFor(changed, before, after) != ForeignKey.Action.NONE) {
          conflict = Conflict.CASCADE;
          return;
        }
      }
    }
    if (!changed.table().equals(layout.table())) {
      return;
    } else if (!changed.fingerprint().equals(layout.fingerprint())) {
      conflict = Conflict.REDEFINED;
    } else if (layout.key().isEmpty()) {
      conflict = Conflict.KEYLESS_CHANGE;
    } else {
      addKeyOf(before);
      addKeyOf(after);
    }
  }

  private void addKeyOf(@Nullable Row image) {
    if (image != null) {
      Row key = image.project(layout.key());
      keyBytes += keys.add(key) ? key.estimatedBytes() : 0;
      if (keys.size() > MAX_KEYS || keyBytes > MAX_KEY_BYTES) {
        conflict = Conflict.TOO_MANY_KEYS;
      }
    }
  }

  /**
   * Every row that the table has after a TRUNCATE is one whose key is collected, so a chunk without
   * rows is right, whichever side of it the snapshot lies on. A narrowed window does not collect
   * every key.
   */
  void truncated(Position txn, TableId table) {
    if (conflict != null || !table.equals(layout.table())) {
      return;
    } else if (visible == null && !layout.key().isEmpty()) {
      emptied = true;
    } else if (visible == null || !visible.contains(txn)) {
      conflict = Conflict.TRUNCATED;
    }
  }

  void redefined(Collection<TableId> tables) {
    if (tables.contains(layout.table())
        || cascades.stream().anyMatch(edge -> tables.contains(edge.key().parent()))) {
      conflict = Conflict.REDEFINED;
    }
  }

  public @Nullable Conflict conflict() {
    return conflict;
  }

  public Position since() {
    return since;
  }

  public ChangedKeys changedKeys(StreamLock.Held held) {
    held.require();
    return new ChangedKeys(layout, Set.copyOf(keys), emptied, since);
  }

  /** Stops collecting keys. It needs no stream lock, so a failed read never waits for it. */
  public void close() {
    closed = true;
  }

  boolean isClosed() {
    return closed;
  }
}
