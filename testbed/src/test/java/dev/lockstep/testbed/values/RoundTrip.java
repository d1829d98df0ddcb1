package dev.lockstep.testbed.values;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.rows.HashSql;
import dev.lockstep.common.rows.RowHasher;
import dev.lockstep.common.rows.Sql;
import dev.lockstep.common.rows.TableSql;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.ColumnTypes;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.mysql.write.DeleteSql;
import dev.lockstep.sink.mysql.write.InsertMode;
import dev.lockstep.sink.mysql.write.InsertSql;
import dev.lockstep.testbed.values.LoggedChanges.Change;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;

/** Takes one source table through the binlog, a copy, a replay and a scan by key ranges. */
final class RoundTrip {
  private final Connection source;
  private final Connection target;
  private final TableDefinition definition;
  private final TableSql original;
  private final TableSql copy;
  private final List<Row> rows;
  private final boolean keyless;

  RoundTrip(Connection source, Connection target, TableId table, String targetDatabase)
      throws SQLException {
    this.source = source;
    this.target = target;
    definition = Sessions.definition(source, table);
    original = new TableSql(definition);
    keyless = definition.key().isEmpty();
    target.setCatalog(targetDatabase);
    Sessions.run(target, definition.create());
    copy = new TableSql(Sessions.definition(target, new TableId(targetDatabase, table.name())));
    rows = Sessions.rows(source, original, KeyRange.ALL, 0);
  }

  void check(List<Change> log) throws SQLException {
    List<Change> changes =
        log.stream().filter(change -> change.layout().table().equals(definition.id())).toList();
    binlogGivesWhatSelectGives(changes);
    replay(changes);
    assertCopyIsEqual();
    if (keyless) {
      delete(sql -> new DeleteSql(copy).range(sql, KeyRange.ALL, List.of()), rows.size());
      insert(InsertMode.INSERT, rows);
    } else {
      delete(
          sql -> new DeleteSql(copy).keys(sql, rows.stream().map(copy.layout()::keyOf).toList()),
          rows.size());
      insert(InsertMode.INSERT, rows);
      insert(InsertMode.UPSERT, rows);
      assertCopyIsEqual();
      insert(InsertMode.REPLACE, rows);
    }
    assertCopyIsEqual();
    for (Row row : rows) {
      assertThat(copy.countExact(target, row, List.of()))
          .as("%s", Sessions.shown(row))
          .isEqualTo(Collections.frequency(rows, row));
    }
    if (!keyless) {
      scan();
    }
  }

  private void binlogGivesWhatSelectGives(List<Change> changes) {
    List<Row> logged = new ArrayList<>();
    for (Change change : changes) {
      assertThat(change.layout().fingerprint())
          .as("%s", change.layout().columns())
          .isEqualTo(original.layout().fingerprint());
      assertThat(change.layout().key()).isEqualTo(original.layout().key());
      assertThat(change.before() == null || logged.remove(change.before()))
          .as("a before image is known")
          .isTrue();
      if (change.after() != null) {
        logged.add(change.after());
      }
    }
    assertThat(Sessions.sorted(logged)).containsExactlyElementsOf(Sessions.sorted(rows));
    assertThat(copy.layout().fingerprint()).isEqualTo(original.layout().fingerprint());
    for (Column column : original.layout().columns()) {
      assertThat(ColumnTypes.parse(column.type().describe())).isEqualTo(column.type());
    }
  }

  private void replay(List<Change> changes) throws SQLException {
    for (Change change : changes) {
      if (change.before() != null && keyless) {
        delete(sql -> new DeleteSql(copy).copies(sql, change.before(), 1, List.of()), 1);
      } else if (change.before() != null) {
        delete(
            sql -> new DeleteSql(copy).keys(sql, List.of(copy.layout().keyOf(change.before()))), 1);
      }
      if (change.after() != null) {
        insert(InsertMode.INSERT, List.of(change.after()));
      }
    }
  }

  private void scan() throws SQLException {
    List<Row> keys = rows.stream().map(original.layout()::keyOf).toList();
    int step = Math.max(3, rows.size() / 12);
    Row after = null;
    for (int at = 0; at <= rows.size(); at += step) {
      List<Row> expected = rows.subList(at, Math.min(rows.size(), at + step));
      KeyRange range = new KeyRange(after, expected.size() < step ? null : keys.get(at + step - 1));
      assertThat(
              Sessions.rows(source, original, new KeyRange(after, null), step).stream()
                  .map(Sessions::shown))
          .as("the rows after %s", after == null ? null : Sessions.shown(after))
          .containsExactlyElementsOf(expected.stream().map(Sessions::shown).toList());

      Map<Row, Long> hashes = new HashMap<>();
      new RowHasher(original, List.of())
          .read(source, range, 0, row -> hashes.put(row.key(), row.hash()));
      assertThat(hashes.keySet().equals(Set.copyOf(keys.subList(at, at + expected.size()))))
          .as("the range's keys")
          .isTrue();
      List<Row> changedKeys = keys.subList(Math.max(0, at - 1), Math.min(keys.size(), at + 1));
      changedKeys.forEach(hashes::remove);
      assertThat(new HashSql(copy).digest(target, range, changedKeys))
          .isEqualTo(
              new Digest(hashes.size(), hashes.values().stream().mapToLong(hash -> hash).sum()));
      delete(sql -> new DeleteSql(copy).range(sql, range, changedKeys), hashes.size());
      after = range.upTo();
    }
    for (int i = 1; i < Math.min(keys.size(), 60); i++) {
      Row a = keys.get(i - 1);
      Row b = keys.get(i);
      assertThat(
              List.of(
                  copy.compareKeys(target, a, b),
                  copy.compareKeys(target, b, a),
                  copy.compareKeys(target, b, b)))
          .as("%s and %s", Sessions.shown(a), Sessions.shown(b))
          .containsExactly(-1, 1, 0);
    }
  }

  private void delete(Consumer<Sql> statement, long expected) throws SQLException {
    Sql sql = new Sql();
    statement.accept(sql);
    assertThat(sql.update(target)).as("deleted rows").isEqualTo(expected);
    assertNoWarning(sql);
  }

  private void insert(InsertMode mode, List<Row> batch) throws SQLException {
    for (boolean lenient : List.of(false, true)) {
      List<Row> part =
          batch.stream()
              .filter(row -> new InsertSql(copy).needsLenientMode(row) == lenient)
              .toList();
      if (part.isEmpty()) {
        continue;
      }
      for (List<Row> some : new InsertSql(copy).perStatement(part, row -> row)) {
        Sql sql = new Sql();
        new InsertSql(copy).write(sql, mode, some);
        if (lenient) {
          Sessions.run(target, "SET sql_mode = '" + Endpoint.LENIENT_SQL_MODE + "'");
          sql.update(target);
          Sessions.run(target, "SET sql_mode = '" + Endpoint.SQL_MODE + "'");
        } else {
          sql.update(target);
          assertNoWarning(sql);
        }
      }
    }
  }

  private void assertNoWarning(Sql sql) throws SQLException {
    List<String> warnings = new ArrayList<>();
    if (sql.warnings() > 0) {
      new Sql().append("SHOW WARNINGS").query(target, row -> warnings.add(row.getString(3)));
    }
    assertThat(sql.warnings()).as("%s", warnings).isZero();
  }

  private void assertCopyIsEqual() throws SQLException {
    assertThat(dump(target, copy.layout().table()))
        .containsExactlyElementsOf(dump(source, definition.id()));
    assertThat(new HashSql(copy).digest(target, KeyRange.ALL, List.of()))
        .isEqualTo(new HashSql(original).digest(source, KeyRange.ALL, List.of()));
  }

  /** The table's content by MySQL's own functions, with none of the code under test. */
  private List<String> dump(Connection session, TableId table) throws SQLException {
    StringJoiner columns = new StringJoiner(", ", "SELECT CONCAT_WS(' | ', ", ") FROM " + table);
    for (ColumnDefinition column : definition.columns()) {
      String form =
          switch (column.type().split("[( ]")[0]) {
            case "float", "double" -> "CAST(%s AS DOUBLE)";
            case "enum", "set", "bit" -> "CAST(%s AS UNSIGNED)";
            case "json", "decimal", "date", "time", "datetime", "timestamp" -> "CAST(%s AS CHAR)";
            default -> "HEX(%s)";
          };
      columns.add("QUOTE(" + form.formatted(Names.quote(column.name())) + ")");
    }
    List<String> dump = new ArrayList<>();
    try (Statement statement = session.createStatement();
        ResultSet result = statement.executeQuery(columns.toString())) {
      while (result.next()) {
        dump.add(result.getString(1));
      }
    }
    Collections.sort(dump);
    return dump;
  }
}
