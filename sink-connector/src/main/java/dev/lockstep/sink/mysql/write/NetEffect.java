package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a batch's changes by table. A cascade must meet its tables as the source had them, so
 * their earlier changes are written before it, and their later ones after it.
 */
final class NetEffect {
  /** A parent's deleted rows, whose cascades wait so that they can run together. */
  private record Deleted(TargetTable parent, Set<TableId> descendants, List<Row> rows) {}

  private final RowWriter writer;
  private final ReadAhead readAhead;
  private final @Nullable DisplacedRows displaced;
  private final Orphans orphans;
  private final TargetTables tables;
  private final WriteReport report = new WriteReport();
  private final Map<TableId, TableChanges> pending = new LinkedHashMap<>();
  private @Nullable Deleted deleted;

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
    boolean fires =
        change.cascades()
            && before != null
            && tables.cascades().fires(table.layout(), before, change.after());
    if (deleted != null
        && (fires
            ? change.after() != null || !deleted.parent().equals(table)
            : deleted.descendants().contains(table.target()))) {
      cascadeDeleted();
    }
    if (change.writes()) {
      orphans.note(change);
      pending.computeIfAbsent(table.target(), name -> TableChanges.of(table)).add(change);
    }
    if (!fires) {
      return;
    }
    if (deleted == null && change.after() == null && cascadesTogether(table)) {
      deleted =
          new Deleted(table, tables.cascades().descendants(table.target()), new ArrayList<>());
    }
    if (deleted != null) {
      deleted.rows().add(requireNonNull(before));
    } else {
      cascade(table, List.of(requireNonNull(before)), change.after());
    }
  }

  WriteReport write() {
    cascadeDeleted();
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

  private void cascadeDeleted() {
    if (deleted != null) {
      cascade(deleted.parent(), deleted.rows(), null);
      deleted = null;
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
