package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.value.Row;
import java.util.List;

/** The statements that delete one table's rows. */
public record DeleteSql(TableSql table) {
  public void keys(Sql out, List<Row> keys) {
    table.keyIn(from(out).append(" WHERE "), keys);
  }

  public void range(Sql out, KeyRange range, List<Row> changedKeys) {
    table.where(from(out), range, changedKeys);
  }

  /** Deletes up to so many rows that are {@linkplain TableSql#exactly exactly} this one. */
  public void copies(Sql out, Row row, long copies, List<Integer> generated) {
    table.exactly(from(out).append(" WHERE "), row, generated);
    out.append(" LIMIT " + copies);
  }

  private Sql from(Sql out) {
    return out.append("DELETE " + TableSql.RANGE_HINT + "FROM " + table.definition().id());
  }
}
