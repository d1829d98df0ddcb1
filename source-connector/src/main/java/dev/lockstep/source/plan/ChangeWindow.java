package dev.lockstep.source.plan;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the stream does to one table while a view of it is being read.
 *
 * <p>It opens at a boundary that the snapshot is known to include, and closes at one that is known
 * to include the snapshot. So a row whose key it has not noted is the same in the snapshot as at
 * its close. Where a change cannot be named by its key, the view is void.
 */
public final class ChangeWindow {
  static final int MAX_KEYS = 10_000;
  private static final long MAX_KEY_WEIGHT = 2 << 20;

  /** Why a view cannot be used. */
  public enum Fault {
    REDEFINED("its definition keeps changing"),
    TOO_MANY_KEYS("too many of its rows change at once"),
    CASCADE("foreign key cascades, which the binlog leaves out, keep reaching it"),
    KEYLESS_CHANGE("it has no key and is never quiet for a millisecond; give it a primary key");

    public final String reason;

    Fault(String reason) {
      this.reason = reason;
    }
  }

  private final Layout layout;
  private final List<Cascades.Edge> cascades;
  private final Position since;
  private final Set<Row> keys = new HashSet<>();
  private long keyWeight;
  private @Nullable Position visible;

  /** A read may look at it without the turn, to end early. It never goes back to null. */
  private volatile @Nullable Fault fault;

  /** {@code cascades} are the foreign keys along which another row's change can reach the table. */
  public ChangeWindow(Layout layout, List<Cascades.Edge> cascades, Position since) {
    this.layout = layout;
    this.cascades = cascades;
    this.since = since;
  }

  /** The snapshot is known to include these transactions too, so their changes do not count. */
  public void narrow(Position alsoVisible) {
    visible = alsoVisible;
  }

  public void changed(
      Position txn, Layout changed, @Nullable Row before, @Nullable Row after, boolean cascading) {
    if (fault != null || (visible != null && visible.contains(txn))) {
      return;
    }
    if (cascading && before != null) {
      for (Cascades.Edge edge : cascades) {
        if (edge.key().parent().equals(changed.table())
            && edge.actionFor(changed, before, after) != ForeignKey.Action.NONE) {
          fault = Fault.CASCADE;
          return;
        }
      }
    }
    if (!changed.table().equals(layout.table())) {
      return;
    } else if (!changed.fingerprint().equals(layout.fingerprint())) {
      fault = Fault.REDEFINED;
    } else if (layout.key().isEmpty()) {
      fault = Fault.KEYLESS_CHANGE;
    } else {
      note(before);
      note(after);
    }
  }

  private void note(@Nullable Row image) {
    if (image != null) {
      Row key = image.project(layout.key());
      keyWeight += keys.add(key) ? key.weight() : 0;
      if (keys.size() > MAX_KEYS || keyWeight > MAX_KEY_WEIGHT) {
        fault = Fault.TOO_MANY_KEYS;
      }
    }
  }

  public void redefined(Collection<TableId> tables) {
    if (tables.contains(layout.table())
        || cascades.stream().anyMatch(edge -> tables.contains(edge.key().parent()))) {
      fault = Fault.REDEFINED;
    }
  }

  public @Nullable Fault fault() {
    return fault;
  }

  public Position since() {
    return since;
  }

  /** Whether the view must leave this key aside. */
  public boolean noted(Row key) {
    return keys.contains(key);
  }

  /** The rows that the view may speak of. */
  public List<Row> unchanged(List<Row> rows) {
    return keys.isEmpty()
        ? rows
        : rows.stream().filter(row -> !noted(row.project(layout.key()))).toList();
  }

  public Message.View view(KeyRange range) {
    return new Message.View(layout.table(), layout.fingerprint(), range, List.copyOf(keys), since);
  }
}
