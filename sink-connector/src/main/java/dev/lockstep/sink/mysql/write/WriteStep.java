package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rows of one table that are written in the same way, in one piece or in several.
 *
 * @param rows empty if they cannot be found by key, and so are written in one piece
 */
record WriteStep(TargetTable table, List<Touched> rows, Writer writer) {
  /**
   * A key, the row that the target loses there, and the change whose row it gains.
   *
   * @param origin the key under which the target holds that row's earlier state; null for a new row
   */
  record Touched(Row key, @Nullable Row removed, @Nullable RowChange added, @Nullable Row origin) {
    /** The row that the key had, and the one that it gets, as far as there are any. */
    Stream<Row> images() {
      return Stream.concat(
          Stream.ofNullable(removed), Stream.ofNullable(added).map(RowChange::image));
    }

    static List<Row> keys(List<Touched> rows) {
      return rows.stream().map(Touched::key).toList();
    }

    static List<Row> origins(List<Touched> rows) {
      return rows.stream().map(row -> requireNonNull(row.origin())).toList();
    }
  }

  interface Writer {
    void write(List<Touched> rows) throws SQLException;
  }

  void run() {
    try {
      writer.write(rows);
    } catch (SQLException e) {
      throw TableErrors.on(table.target(), e);
    }
  }

  WriteStep part(int from, int to) {
    return new WriteStep(table, rows.subList(from, to), writer);
  }

  /** The same step in pieces of at most so many rows. */
  List<WriteStep> slices(int size) {
    return rows.isEmpty()
        ? List.of(this)
        : Slices.of(rows, size).stream().map(some -> new WriteStep(table, some, writer)).toList();
  }
}
