package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Knows whether a child has rows on the target whose parent row is not there. Only those can be
 * reached by a cascade through rows that the parent's filter hides. Where all tables are filtered
 * by the same tenant there are none.
 *
 * <p>The first question about a foreign key scans its index. From then on only the values that were
 * written since are looked up.
 */
final class Orphans {
  private static final int MAX_SUSPECTS = 2_000;

  /** One foreign key. If it has an orphan at all, then one of the suspects is one. */
  private final class Watch {
    final TargetTable parent;
    final TargetTable child;
    final TableDefinition parentDefinition;
    final TableDefinition childDefinition;
    final List<Integer> referenced;
    final List<Integer> columns;
    final Set<Row> suspects = new HashSet<>();

    /** False if the search has stopped at the first orphan, which is among the suspects. */
    boolean complete;

    Watch(TargetTable parent, TargetTable child, ForeignKey key) {
      this.parent = parent;
      this.child = child;
      this.parentDefinition = requireNonNull(parent.definition());
      this.childDefinition = requireNonNull(child.definition());
      this.referenced = parent.layout().positionsOf(key.parentColumns());
      this.columns = child.layout().positionsOf(key.columns());
    }

    boolean outdated() {
      return !parentDefinition.equals(parent.definition())
          || !childDefinition.equals(child.definition());
    }

    void suspect(@Nullable Row row, @Nullable Row unlessAsIn, List<Integer> positions) {
      Row value = row == null ? null : row.project(positions);
      if (value != null
          && !value.hasNull()
          && (unlessAsIn == null || !value.equals(unlessAsIn.project(positions)))) {
        suspects.add(value);
      }
    }

    boolean any() throws SQLException {
      Row found = null;
      for (List<Row> some : Slices.of(List.copyOf(suspects), MAX_SUSPECTS)) {
        found = found != null ? found : first(out -> writer.sql(child).in(out, columns, some));
      }
      if (found == null && !complete) {
        found = first(out -> out.append("TRUE"));
      }
      complete = found == null;
      suspects.clear();
      if (found != null) {
        suspects.add(found);
      }
      return found != null;
    }

    private @Nullable Row first(Consumer<Sql> among) throws SQLException {
      StringJoiner present = new StringJoiner(" AND ", "", " AND ");
      StringJoiner same = new StringJoiner(" AND ");
      for (int i = 0; i < columns.size(); i++) {
        String name = child.target() + "." + child.layout().quoted(columns.get(i));
        present.add(name + " IS NOT NULL");
        same.add(name + " = lockstep_parent." + parent.layout().quoted(referenced.get(i)));
      }
      String orphaned =
          " AND NOT EXISTS (SELECT 1 FROM %s lockstep_parent WHERE %s) LIMIT 1"
              .formatted(parent.target(), same);
      Consumer<Sql> where = out -> out.append(present.toString()).write(among).append(orphaned);
      List<Row> found = new ArrayList<>();
      writer.sql(child).scan(writer.connection(), columns, where, found::add);
      return found.isEmpty() ? null : found.get(0);
    }
  }

  private final RowWriter writer;
  private final Map<Cascades.Edge, Watch> watches = new HashMap<>();

  Orphans(RowWriter writer) {
    this.writer = writer;
  }

  /** All changes to the two tables that were {@linkplain #note noted} must have been written. */
  boolean exist(TargetTable parent, TargetTable child, Cascades.Edge edge) {
    Watch watch = watches.get(edge);
    if (watch == null
        || !watch.parent.equals(parent)
        || !watch.child.equals(child)
        || watch.outdated()) {
      watch = new Watch(parent, child, edge.key());
      watches.put(edge, watch);
    }
    try {
      return watch.any();
    } catch (SQLException e) {
      throw TableErrors.on(child.target(), e);
    }
  }

  /** Notes a change that may leave a row without its parent. */
  void note(RowChange change) {
    if (watches.isEmpty()) {
      return;
    }
    for (Watch watch : watches.values()) {
      if (watch.child.equals(change.table())) {
        watch.suspect(change.after(), change.before(), watch.columns);
      }
      if (watch.parent.equals(change.table())) {
        watch.suspect(change.before(), change.after(), watch.referenced);
      }
    }
  }

  /** Call it before changes are noted, since DDL may have moved the columns. */
  void forgetOutdated() {
    watches.values().removeIf(Watch::outdated);
  }

  /** A chunk may take any of a parent's rows away. */
  void note(CopiedChunk chunk) {
    watches.values().removeIf(watch -> watch.outdated() || watch.parent.equals(chunk.table()));
    chunk.rows().forEach(this::note);
  }

  /** Keeps the memory bounded. Every change that was noted must have been written. */
  void trim() {
    for (Map.Entry<Cascades.Edge, Watch> each : List.copyOf(watches.entrySet())) {
      Watch watch = each.getValue();
      if (watch.suspects.size() < MAX_SUSPECTS) {
        continue;
      }
      if (watch.complete && watch.parent.takesChanges() && watch.child.takesChanges()) {
        exist(watch.parent, watch.child, each.getKey());
      } else {
        watches.remove(each.getKey());
      }
    }
  }

  void forget() {
    watches.clear();
  }
}
