package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.rows.InsertMode;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.CopiedChunk;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.destination.WriteReport;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes a key range hold a chunk's rows, by writing only those that differ. */
final class RangeReconciler {
  private static final int PAGE_ROWS = 20_000;
  private static final int KEYS_PER_STATEMENT = 500;

  /** Without a key, each row that is deleted costs a scan. */
  private static final int MAX_SURPLUS = 16;

  private final RowWriter writer;
  private final DisplacedRows displaced;
  private final CopiedChunk copied;
  private final TargetTable table;
  private final TableSql sql;
  private final List<Row> changedKeys;

  RangeReconciler(RowWriter writer, DisplacedRows displaced, CopiedChunk copied) {
    this.writer = writer;
    this.displaced = displaced;
    this.copied = copied;
    this.table = copied.table();
    this.sql = new TableSql(requireNonNull(table.definition()), false, copied.chunk().buckets());
    this.changedKeys = copied.chunk().changedKeys();
  }

  void run(WriteReport report) throws SQLException {
    KeyRange range = copied.covered();
    OwnValues own = OwnValues.of(writer, table, true);
    if (own != null) {
      own.save(keysOf(copied.rows()));
    }
    List<RowChange> missing;
    try {
      missing =
          range == null
              ? (copied.first() ? clear(KeyRange.ALL, false) : copied.rows())
              : table.layout().key().isEmpty() ? removeSurplus() : removeDiffering(range);
    } catch (TableRefusal undecodable) {
      missing = clear(requireNonNull(range), true);
    }
    boolean collides = requireNonNull(table.definition()).otherUniqueKeys();
    if (collides) {
      saveColliding(missing);
    }
    writer.insert(
        table,
        collides || table.layout().key().isEmpty() || table.dependence().any()
            ? InsertMode.REPLACE
            : InsertMode.UPSERT,
        missing,
        report);
    if (own != null) {
      own.restore(keysOf(missing).stream().collect(Collectors.toMap(key -> key, key -> key)));
    }
  }

  private List<Row> keysOf(List<RowChange> changes) {
    return changes.stream()
        .map(change -> table.layout().keyOf(requireNonNull(change.after())))
        .toList();
  }

  /** Deletes the whole range. Returns the rows to write, which are all of the chunk's. */
  private List<RowChange> clear(KeyRange range, boolean textAsHex) throws SQLException {
    displaced.saveUpToLimit(
        writer, table, textAsHex, typicalBytes(), out -> sql.where(out, range, changedKeys));
    writer.change(table, out -> sql.deleteRange(out, range, changedKeys));
    return copied.rows();
  }

  /**
   * Deletes the rows whose keys the chunk lacks. Returns the chunk's rows that are missing or
   * differ.
   */
  private List<RowChange> removeDiffering(KeyRange range) throws SQLException {
    Map<Row, RowChange> missing = new LinkedHashMap<>();
    copied
        .rows()
        .forEach(
            change -> missing.put(table.layout().keyOf(requireNonNull(change.after())), change));
    Page page = new Page(range.after(), missing);
    do {
      page = new Page(page.last, missing);
      sql.lockRows(
          writer.connection(),
          new KeyRange(page.last, range.upTo()),
          changedKeys,
          PAGE_ROWS,
          page::compare);
      save(DisplacedRows.Action.DELETED, page.savedExtra);
      save(DisplacedRows.Action.OVERWRITTEN, page.savedChanged);
      writer.delete(table, page.extra);
    } while (page.rows == PAGE_ROWS);
    return List.copyOf(missing.values());
  }

  /** Keeps only the keys of the target's rows, which may be large and many. */
  private final class Page {
    final Map<Row, RowChange> missing;
    final List<Row> extra = new ArrayList<>();
    final List<Row> savedExtra = new ArrayList<>();
    final List<Row> savedChanged = new ArrayList<>();
    @Nullable Row last;
    int rows;

    Page(@Nullable Row after, Map<Row, RowChange> missing) {
      this.last = after;
      this.missing = missing;
    }

    void compare(Row held) {
      Row key = table.layout().keyOf(held);
      last = key;
      rows++;
      RowChange wanted = missing.get(key);
      if (wanted != null && stored(requireNonNull(wanted.after())).equals(stored(held))) {
        missing.remove(key);
        return;
      }
      if (wanted == null) {
        extra.add(key);
      }
      if (displaced.admits(table, held.estimatedBytes())) {
        (wanted == null ? savedExtra : savedChanged).add(key);
      }
    }
  }

  /**
   * For a table without a key: deletes the copies that the chunk lacks. Returns the rows to write.
   */
  private List<RowChange> removeSurplus() throws SQLException {
    Map<Row, Deque<RowChange>> missing = new LinkedHashMap<>();
    copied
        .rows()
        .forEach(
            change ->
                missing
                    .computeIfAbsent(
                        stored(requireNonNull(change.after())), row -> new ArrayDeque<>())
                    .add(change));
    List<Row> surplus = new ArrayList<>();
    List<Row> toSave = new ArrayList<>();
    sql.lockRows(
        writer.connection(),
        KeyRange.ALL,
        List.of(),
        0,
        held -> {
          Deque<RowChange> equal = missing.get(stored(held));
          if (equal != null && equal.poll() != null) {
            return;
          }
          if (surplus.size() <= MAX_SURPLUS) {
            surplus.add(held);
          }
          if (displaced.admits(table, held.estimatedBytes())) {
            toSave.add(held);
          }
        });
    saveByValue(toSave);
    if (surplus.size() > MAX_SURPLUS) {
      writer.change(table, out -> sql.deleteRange(out, KeyRange.ALL, changedKeys));
      return copied.rows();
    }
    for (Row row : surplus) {
      writer.change(table, out -> sql.deleteCopies(out, row, 1, table.dependence().byMode()));
    }
    return missing.values().stream().flatMap(Deque::stream).toList();
  }

  /** One scan saves many rows, each with the rows that equal it. */
  private void saveByValue(List<Row> rows) throws SQLException {
    for (List<Row> some : Slices.of(rows.stream().distinct().toList(), KEYS_PER_STATEMENT)) {
      displaced.save(
          writer,
          table,
          DisplacedRows.Action.DELETED,
          out -> {
            sql.where(out, KeyRange.ALL, List.of());
            out.append(" AND (FALSE");
            some.forEach(row -> sql.exactly(out.append(" OR "), row));
            out.append(") LIMIT " + DisplacedRows.MAX_ROWS);
          });
    }
  }

  private long typicalBytes() {
    return (long)
            copied.rows().stream()
                .limit(100)
                .mapToLong(change -> requireNonNull(change.after()).estimatedBytes())
                .average()
                .orElse(0)
        + 1;
  }

  private Row stored(Row row) {
    return row.project(sql.storedColumns());
  }

  private void save(DisplacedRows.Action action, List<Row> keys) throws SQLException {
    for (List<Row> some : Slices.of(keys, KEYS_PER_STATEMENT)) {
      displaced.save(writer, table, action, out -> sql.keyIn(out.append(" WHERE "), some));
    }
  }

  /** REPLACE also deletes a row of another key that holds one of these rows' unique values. */
  private void saveColliding(List<RowChange> changes) throws SQLException {
    Layout layout = table.layout();
    List<List<Integer>> uniques =
        CreateTableParser.parse(requireNonNull(table.definition())).indexes().stream()
            .filter(IndexClause::isUnique)
            .map(
                index ->
                    Cascades.indexes(
                        layout, index.columns().stream().map(KeyPart::column).toList()))
            .filter(columns -> !columns.isEmpty() && !columns.equals(layout.key()))
            .toList();
    for (List<RowChange> some : Slices.of(changes, KEYS_PER_STATEMENT)) {
      List<Row> rows = some.stream().map(change -> requireNonNull(change.after())).toList();
      for (List<Integer> columns : uniques) {
        displaced.saveUpToLimit(
            writer,
            table,
            false,
            typicalBytes(),
            out -> {
              out.append(" WHERE (FALSE");
              rows.forEach(row -> sql.equalTo(out.append(" OR "), columns, row.project(columns)));
              sql.keyIn(
                  out.append(") AND NOT "),
                  layout.key().isEmpty() ? List.of() : rows.stream().map(layout::keyOf).toList());
            });
      }
    }
  }
}
