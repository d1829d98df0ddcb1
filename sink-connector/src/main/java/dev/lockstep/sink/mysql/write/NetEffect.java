package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a batch's changes by table. A cascade must meet its tables as the source had them, so
 * their earlier changes are written before it, and their later ones after it.
 */
final class NetEffect {
  private final RowWriter writer;
  private final ReadAhead readAhead;
  private final @Nullable DisplacedRows displaced;
  private final Orphans orphans;
  private final TargetTables tables;
  private final WriteReport report = new WriteReport();
  private final Map<TableId, TableChanges> pending = new LinkedHashMap<>();

  /** By each of their descendants. No two have one in common, so they can run in any order. */
  private final Map<TableId, PendingCascade> pendingCascades = new LinkedHashMap<>();

  NetEffect(
      RowWriter writer,
      ReadAhead readAhead,
      @Nullable DisplacedRows displaced,
      Orphans orphans,
      TargetTables tables) {
    this.orphans = orphans;
    this.displaced = displaced;
    this.writer = writer;
    this.readAhead = readAhead;
    this.tables = tables;
  }

  void add(RowChange change) {
    TargetTable table = change.table();
    Row before = change.before();
    if (change.cascades()
        && before != null
        && tables.cascades().fires(table.layout(), before, change.after())) {
      addCascading(change, before);
    } else if (change.writes()) {
      PendingCascade earlier = pendingCascades.get(table.target());
      if (earlier == null) {
        gather(change);
      } else {
        earlier.holdBack(change);
      }
    }
  }

  private void addCascading(RowChange change, Row before) {
    TargetTable parent = change.table();
    Cascades cascades = tables.cascades();
    PendingCascade earlier = pendingCascades.get(cascades.from(parent.target()).get(0).child());
    if (change.after() == null
        && earlier != null
        && earlier.parent().equals(parent)
        && earlier.join(before, report)) {
      gather(change);
      return;
    }
    runCascadesTo(cascades.descendants(parent.target()));
    gather(change);
    if (change.after() == null && cascadesTogether(parent)) {
      PendingCascade next = new PendingCascade(parent, before, cascades);
      next.descendants().forEach(descendant -> pendingCascades.put(descendant, next));
    } else {
      cascade(parent, List.of(before), change.after());
    }
  }

  private void gather(RowChange change) {
    if (change.writes()) {
      orphans.note(change);
      TableChanges changes = pending.get(change.table().target());
      if (changes == null) {
        changes = TableChanges.of(change.table());
        pending.put(change.table().target(), changes);
      }
      changes.add(change);
    }
  }

  WriteReport write() {
    runCascadesTo(List.copyOf(pendingCascades.keySet()));
    write(List.copyOf(pending.keySet()));
    return report;
  }

  /** Without a key, a row is found by values that an earlier row's cascade may have changed. */
  private boolean cascadesTogether(TargetTable parent) {
    Cascades cascades = tables.cascades();
    return !cascades.rowOrderMattersFrom(parent.target())
        && !(parent.layout().key().isEmpty()
            && cascades.descendants(parent.target()).contains(parent.target()));
  }

  private void runCascadesTo(Collection<TableId> names) {
    for (TableId name : names) {
      PendingCascade due = pendingCascades.get(name);
      if (due != null) {
        pendingCascades.keySet().removeAll(due.descendants());
        cascade(due.parent(), due.deleted(), null);
        due.heldBack().forEach(this::gather);
      }
    }
  }

  private void cascade(TargetTable parent, List<Row> before, @Nullable Row after) {
    write(tables.cascades().descendants(parent.target()));
    new Cascader(writer, tables, displaced, orphans, report).run(parent, before, after);
  }

  private @Nullable OverwrittenRows overwrittenIn(TargetTable table) {
    return displaced != null && table.progress().mayHoldOwnRows()
        ? new OverwrittenRows(writer, displaced, table)
        : null;
  }

  private void write(Collection<TableId> names) {
    readAhead.run(
        names.stream()
            .map(pending::remove)
            .filter(Objects::nonNull)
            .flatMap(
                changes -> changes.steps(writer, overwrittenIn(changes.table()), report).stream())
            .toList());
  }
}
