package dev.lockstep.testbed.state;

import dev.lockstep.testbed.server.MySqlServer;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** One sink's rows in its state database. Before the sink has made that, there are none. */
public record StoredState(MySqlServer target, String database, String connector) {
  public static final String DEFAULT_DATABASE = "_lockstep";

  /** Unknown database, unknown table. */
  private static final Set<Integer> NOT_THERE_YET = Set.of(1049, 1146);

  public Optional<StateRow> checkpoint() {
    return rows("checkpoint").stream().findFirst();
  }

  /** The status of every table that the sink owns. */
  public List<StateRow> tables() {
    return rows("table_status");
  }

  /** The status of the tables of one target database, by table name. */
  public Map<String, StateRow> tables(String schema) {
    Map<String, StateRow> byName = new TreeMap<>();
    tables().stream()
        .filter(row -> row.text("table_schema").equals(schema))
        .forEach(row -> byName.put(row.text("table_name"), row));
    return byName;
  }

  /** Whether the sink has tables, and has copied them all. */
  public boolean isCopied() {
    Set<String> states = states();
    return !states.isEmpty() && !states.contains("copying");
  }

  /** Whether the sink has tables, and all are verified. */
  public boolean isVerified() {
    return states().equals(Set.of("verified"));
  }

  private Set<String> states() {
    return tables().stream().map(table -> table.text("state")).collect(Collectors.toSet());
  }

  public boolean hasReached(BinlogMark mark) {
    return checkpoint().filter(row -> mark.isReachedBy(row.text("position"), target)).isPresent();
  }

  /** The age of the source state that the target shows. */
  public Optional<Duration> lag() {
    return checkpoint()
        .map(row -> row.text("source_time"))
        .filter(time -> !time.isEmpty())
        .map(time -> LocalDateTime.parse(time.replace(' ', 'T')).toInstant(ZoneOffset.UTC))
        .map(time -> Duration.between(time, Instant.now()));
  }

  private List<StateRow> rows(String table) {
    String sql =
        "SELECT * FROM `%s`.%s WHERE connector = ?".formatted(database.replace("`", "``"), table);
    try {
      return target.query(sql, connector).stream().map(StateRow::new).toList();
    } catch (IllegalStateException e) {
      if (e.getCause() instanceof SQLException cause
          && NOT_THERE_YET.contains(cause.getErrorCode())) {
        return List.of();
      }
      throw e;
    }
  }
}
