package dev.lockstep.sink.mysql.write;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.value.JsonType;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.mysql.write.WriteStep.Touched;
import dev.lockstep.sink.tables.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a keyed table that a batch updates. They are updated in place, so that the owner's
 * columns keep their values and the target's binlog shows an update, as the source's does.
 *
 * <p>Last images alone cannot swap two unique values. So each update that changed a key or a unique
 * value is first replayed as a <em>move</em>, in the source's order, in which none can collide.
 *
 * <p>A row for which that is not sure to work is <em>rewritten</em>: it is deleted and inserted,
 * and {@link OwnValues} carries the owner's values over.
 */
final class Updates {
  /** Each row of a statement is compared with each key that the statement changes. */
  private static final int MOVES_PER_STATEMENT = 200;

  /** An update of the row that the target holds under the key {@code origin}. */
  record Move(Row origin, Row from, Row to, RowChange change) {
    Row after() {
      return change.image();
    }

    boolean changesKey() {
      return !from.equals(to);
    }
  }

  private final TargetTable table;
  private final boolean upserts;
  private final List<Move> moves = new ArrayList<>();

  // These two are by the rows' origins.
  private final Map<Row, Move> lastMoves = new HashMap<>();
  private final Map<Row, Touched> inPlace = new LinkedHashMap<>();

  private final List<Touched> rewritten = new ArrayList<>();
  private @Nullable OwnValues ownValues;
  private boolean movesKeys;
  private boolean rowIsMissing;

  /** {@code upserts} says that an upsert can find no row but that of its key. */
  Updates(TargetTable table, boolean upserts) {
    this.table = table;
    this.upserts = upserts;
  }

  void add(Move update) {
    if (!upserts || update.changesKey()) {
      moves.add(update);
    }
  }

  /**
   * Decides which of the last images are written in place.
   *
   * @param whole whether the target's rows are the source's, so that the before images show them
   */
  void plan(RowWriter writer, List<Touched> added, boolean whole) {
    List<Integer> unique = writer.sql(table).uniqueColumns();
    moves.removeIf(
        move ->
            requireNonNull(move.change().before())
                .project(unique)
                .equals(move.after().project(unique)));
    moves.forEach(move -> lastMoves.put(move.origin(), move));
    boolean canMove =
        whole
            && Collections.disjoint(unique, table.dependence().columns())
            && (writer.sql(table).writtenColumns().containsAll(table.layout().key())
                || moves.stream().noneMatch(Move::changesKey));
    boolean hasJson = table.layout().hasJson();
    for (Touched row : added) {
      if (row.origin() == null) {
        continue;
      }
      Move last = lastMoves.get(row.origin());
      Row held = last == null ? requireNonNull(row.removed()) : last.after();
      if (canMove
          ? !hasJson || !mayBeSkipped(writer.sql(table), held, row)
          : upserts && !hasJson && last == null) {
        inPlace.put(row.origin(), row);
      } else {
        rewritten.add(row);
      }
    }
    moves.removeIf(move -> !inPlace.containsKey(move.origin()));
    movesKeys = moves.stream().anyMatch(Move::changesKey);
  }

  /** MySQL skips an update whose only change is to an equal JSON document, such as 1 to 1.0. */
  private boolean mayBeSkipped(TableSql sql, Row held, Touched row) {
    Row next = requireNonNull(row.added()).image();
    boolean differs = false;
    for (int column : sql.writtenColumns()) {
      Object from = held.get(column);
      Object to = next.get(column);
      if (!Objects.deepEquals(from, to)) {
        differs = true;
        boolean json = table.layout().type(column) instanceof JsonType;
        if (!json || from == null || to == null || !JsonType.mayCompareEqual(from, to)) {
          return false;
        }
      }
    }
    return differs;
  }

  /** Whether the row that the target now holds under this key is updated in place. */
  boolean keepsRowAt(@Nullable Row key) {
    return inPlace.containsKey(key);
  }

  /** Whether a move has written the row's last image, and no generated column needs a check. */
  boolean hasWritten(Touched row) {
    Move last = keepsRowAt(row.origin()) ? lastMoves.get(row.origin()) : null;
    return last != null && last.change().equals(row.added()) && !table.dependence().any();
  }

  boolean movesKeys() {
    return movesKeys;
  }

  boolean rewrites() {
    return !rewritten.isEmpty();
  }

  void saveOwnValues(RowWriter writer) throws SQLException {
    saveOwnValues(writer, rewritten);
  }

  private void saveOwnValues(RowWriter writer, List<Touched> rows) throws SQLException {
    if (ownValues == null && !rows.isEmpty()) {
      ownValues = OwnValues.of(writer, table);
    }
    if (ownValues != null) {
      ownValues.save(Touched.origins(rows));
    }
  }

  /** The rows whose upsert could overwrite another row if their own were missing. */
  List<Touched> toLookUp() {
    return upserts ? List.of() : List.copyOf(inPlace.values());
  }

  void lookUp(RowWriter writer, List<Touched> rows) throws SQLException {
    rowIsMissing |= !writer.holdsAll(table, Touched.origins(rows));
  }

  /** Gives each row its last key and unique values, or else has it rewritten. */
  void move(RowWriter writer) throws SQLException {
    if (rowIsMissing) {
      rewrite(writer, List.copyOf(inPlace.values()));
    } else if (!moves.isEmpty()) {
      List<Touched> moved = moves.stream().map(Move::origin).distinct().map(inPlace::get).toList();
      Queries.execute(writer.connection(), "SAVEPOINT moves");
      if (!tryMoves(writer) || (movesKeys && !writer.holdsAll(table, Touched.keys(moved)))) {
        Queries.execute(writer.connection(), "ROLLBACK TO moves");
        rewrite(writer, moved);
      }
    }
  }

  private boolean tryMoves(RowWriter writer) throws SQLException {
    for (List<Move> some : writer.slices(moves, MOVES_PER_STATEMENT, Move::after)) {
      // One statement can take a key to only one other.
      Map<Row, Row> newKeys = new LinkedHashMap<>();
      List<Row> rows = new ArrayList<>();
      for (Move move : some) {
        if (!newKeys.getOrDefault(move.from(), move.to()).equals(move.to())) {
          if (!writer.tryUpdating(table, rows, newKeys)) {
            return false;
          }
          newKeys.clear();
          rows.clear();
        }
        newKeys.put(move.from(), move.to());
        rows.add(move.after().with(table.layout().key(), move.from()));
      }
      if (!writer.tryUpdating(table, rows, newKeys)) {
        return false;
      }
    }
    return true;
  }

  private void rewrite(RowWriter writer, List<Touched> rows) throws SQLException {
    saveOwnValues(writer, rows);
    writer.delete(table, Touched.origins(rows));
    writer.delete(table, Touched.keys(rows));
    rows.forEach(row -> inPlace.remove(row.origin()));
    rewritten.addAll(rows);
  }

  void restoreOwnValues() throws SQLException {
    if (ownValues != null) {
      ownValues.restore(
          rewritten.stream()
              .collect(Collectors.toMap(Touched::key, row -> requireNonNull(row.origin()))));
    }
  }
}
