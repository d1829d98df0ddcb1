package dev.lockstep.common.rows;

import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads rows' hashes, whole and in each of some shapes, in one query. The server hashes; the
 * shapes' filters are evaluated here.
 */
public final class RowHasher {
  /**
   * One row.
   *
   * @param crc decides its bucket
   * @param shaped its hash in each shape, or null where that shape's filter leaves it out
   */
  public record Hashed(Row key, long hash, long crc, List<@Nullable Long> shaped) {}

  private record ShapeHash(Predicate<Row> keeps, int hash) {}

  private final TableSql sql;
  private final HashSql hashSql;
  private final List<Integer> selected;
  private final List<Integer> key;
  private final List<List<Integer>> hashed = new ArrayList<>();
  private final List<ShapeHash> shapeHashes = new ArrayList<>();

  /** Throws {@link TableRefusal} if a filter does not suit the table. */
  public RowHasher(TableSql sql, List<TableShape> shapes) {
    this.sql = sql;
    this.hashSql = new HashSql(sql);
    Layout layout = sql.layout();
    List<String> filtered =
        shapes.stream()
            .map(TableShape::filter)
            .filter(Objects::nonNull)
            .flatMap(filter -> filter.columns().stream())
            .toList();
    selected =
        Stream.concat(layout.key().stream(), layout.positionsOf(filtered).stream())
            .distinct()
            .toList();
    key = layout.key().stream().map(selected::indexOf).toList();
    hashed.add(sql.storedColumns());
    for (TableShape shape : shapes) {
      List<Integer> columns =
          layout.positionsWithout(shape.excluded()).stream()
              .filter(sql.storedColumns()::contains)
              .toList();
      if (!hashed.contains(columns)) {
        hashed.add(columns);
      }
      shapeHashes.add(
          new ShapeHash(shape.matcher(layout.project(selected)), hashed.indexOf(columns)));
    }
  }

  /** Streams a range's rows in key order. A limit of 0 is none. */
  public void read(Connection connection, KeyRange range, int limit, Consumer<Hashed> rows)
      throws SQLException {
    read(
        connection,
        sql.inOrder(hashSql.selectingHashes(selected, hashed), range, List.of(), limit),
        rows);
  }

  public void read(Connection connection, List<Row> keys, Consumer<Hashed> rows)
      throws SQLException {
    Sql query = hashSql.selectingHashes(selected, hashed).append(" WHERE ");
    sql.keyIn(query, keys);
    read(connection, query, rows);
  }

  private void read(Connection connection, Sql query, Consumer<Hashed> rows) throws SQLException {
    int firstHash = 2;
    query.query(
        connection,
        result -> {
          Row values = sql.read(result, 1 + hashed.size(), selected);
          List<@Nullable Long> shaped = new ArrayList<>(shapeHashes.size());
          for (ShapeHash shape : shapeHashes) {
            shaped.add(
                shape.keeps().test(values)
                    ? hashSql.hashAt(result, firstHash + shape.hash())
                    : null);
          }
          rows.accept(
              new Hashed(
                  key.size() == selected.size() ? values : values.project(key),
                  hashSql.hashAt(result, firstHash),
                  result.getLong(firstHash - 1),
                  shaped));
        });
  }
}
