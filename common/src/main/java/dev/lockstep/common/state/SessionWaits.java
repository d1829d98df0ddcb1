package dev.lockstep.common.state;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a sink's sessions wait for on the target, from another connection of the sink's
 * account. Their named locks identify them, and an account sees its own sessions in the processlist
 * without PROCESS. The lock and its holder come from performance_schema, where that can be read.
 */
public final class SessionWaits {
  /** Shorter waits for a lock are part of normal work. */
  public static final Duration LOCK_THRESHOLD = Duration.ofSeconds(2);

  private static final Duration STATEMENT_THRESHOLD = Duration.ofSeconds(10);
  private static final int MAX_HOLDERS = 3;

  /** Access to a database, a table or a column is denied, or the table is missing. */
  private static final Set<Integer> HIDDEN = Set.of(1044, 1142, 1143, 1146);

  /** The metadata locks that block reads or writes, as opposed to DDL alone. */
  private static final Set<String> STRONG_LOCKS =
      Set.of("SHARED", "SHARED_READ_ONLY", "SHARED_NO_WRITE", "SHARED_NO_READ_WRITE", "EXCLUSIVE");

  private static final String IDENTIFIER = "`(?:[^`]|``)++`";
  private static final Pattern NAME_OR_QUOTE =
      Pattern.compile("(?<quote>['\"])|%1$s(?<table>\\.%1$s)?".formatted(IDENTIFIER));

  private static final String SESSIONS =
      """
      SELECT id, time, state, LEFT(info, 2000), id IN (%s) FROM information_schema.processlist
      WHERE id IN (%s) AND command <> 'Sleep'
      """;
  private static final String ELAPSED_MILLIS =
      """
      SELECT s.timer_wait DIV 1000000000 FROM performance_schema.threads t
      JOIN performance_schema.events_statements_current s USING (thread_id)
      WHERE t.processlist_id = ? AND s.end_event_id IS NULL AND s.timer_wait IS NOT NULL
      """;
  private static final String METADATA_LOCKS =
      """
      SELECT w.object_type, w.object_schema, w.object_name, h.lock_type,
        ht.processlist_id, ht.processlist_user, ht.processlist_host
      FROM performance_schema.threads t
      JOIN performance_schema.metadata_locks w
        ON w.owner_thread_id = t.thread_id AND w.lock_status = 'PENDING'
      JOIN performance_schema.metadata_locks h
        ON h.object_type = w.object_type AND h.object_schema <=> w.object_schema
        AND h.object_name <=> w.object_name AND h.lock_status = 'GRANTED'
        AND h.owner_thread_id <> t.thread_id
      JOIN performance_schema.threads ht ON ht.thread_id = h.owner_thread_id
      WHERE t.processlist_id = ? ORDER BY ht.processlist_id
      """;

  /** data_locks would name the table, but reading it visits every row lock on the server. */
  private static final String ROW_LOCK_HOLDERS =
      """
      SELECT ht.processlist_id, ht.processlist_user, ht.processlist_host
      FROM performance_schema.threads t
      JOIN performance_schema.data_lock_waits w ON w.requesting_thread_id = t.thread_id
      LEFT JOIN performance_schema.threads ht ON ht.thread_id = w.blocking_thread_id
      WHERE t.processlist_id = ? ORDER BY 1
      """;

  private record Session(
      long id, long seconds, String state, @Nullable String table, boolean checksums) {}

  private record MetadataLock(String description, boolean strong, String holder) {}

  private final Connection connection;
  private final SinkIdentity sink;

  public SessionWaits(Connection connection, SinkIdentity sink) {
    this.connection = connection;
    this.sink = sink;
  }

  /** The wait that began first; null if no session has waited long. */
  public @Nullable Wait longest() throws SQLException {
    List<Wait> waits = new ArrayList<>();
    for (Session session : activeSessions()) {
      Duration elapsed = elapsed(session);
      String what = elapsed.compareTo(LOCK_THRESHOLD) < 0 ? null : lock(session);
      // A slow checksum runs beside the writing, and is no wait by itself.
      if (what == null && elapsed.compareTo(STATEMENT_THRESHOLD) >= 0 && !session.checksums()) {
        what = "a statement%s to end%s".formatted(on(session), inState(session));
      }
      if (what != null) {
        waits.add(new Wait(what, Instant.now().minus(elapsed).truncatedTo(ChronoUnit.SECONDS)));
      }
    }
    return waits.stream().min(Comparator.comparing(Wait::since)).orElse(null);
  }

  private List<Session> activeSessions() throws SQLException {
    return Queries.list(
        connection,
        SESSIONS.formatted(
            owners(SinkIdentity.CHECKSUM_SESSIONS), owners(SinkIdentity.ALL_SESSIONS)),
        row ->
            new Session(
                row.getLong(1),
                row.getLong(2),
                Objects.toString(row.getString(3), ""),
                firstTable(Objects.toString(row.getString(4), "")),
                row.getBoolean(5)),
        Stream.concat(SinkIdentity.CHECKSUM_SESSIONS.stream(), SinkIdentity.ALL_SESSIONS.stream())
            .map(sink::privateName)
            .toArray());
  }

  private static String owners(List<String> purposes) {
    return String.join(", ", Collections.nCopies(purposes.size(), "IS_USED_LOCK(?)"));
  }

  /** The processlist counts from the session's timestamp, which replayed DDL sets back. */
  private Duration elapsed(Session session) throws SQLException {
    return ifVisible(ELAPSED_MILLIS, row -> Duration.ofMillis(row.getLong(1)), session).stream()
        .findFirst()
        .orElse(Duration.ofSeconds(session.seconds()));
  }

  private @Nullable String lock(Session session) throws SQLException {
    if (session.state().startsWith("Waiting for") && session.state().endsWith("lock")) {
      return metadataLock(session);
    }
    List<String> holders =
        ifVisible(
            ROW_LOCK_HOLDERS,
            row -> holder(row.getString(1), row.getString(2), row.getString(3)),
            session);
    return holders.isEmpty() ? null : "a row lock" + on(session) + heldBy(holders);
  }

  private String metadataLock(Session session) throws SQLException {
    List<MetadataLock> granted =
        ifVisible(
            METADATA_LOCKS,
            row ->
                new MetadataLock(
                    describe(row.getString(1), row.getString(2), row.getString(3)),
                    STRONG_LOCKS.contains(row.getString(4)),
                    holder(row.getString(5), row.getString(6), row.getString(7))),
            session);
    if (granted.isEmpty()) {
      return "a lock" + on(session) + inState(session);
    }
    // With no strong lock granted, the weak ones block DDL: the sink's, or one that it queues
    // behind.
    boolean strong = granted.stream().anyMatch(MetadataLock::strong);
    return granted.get(0).description()
        + heldBy(
            granted.stream()
                .filter(lock -> lock.strong() == strong)
                .map(MetadataLock::holder)
                .toList());
  }

  private static String describe(String type, String database, String name) {
    return switch (type) {
      case "GLOBAL", "COMMIT" -> "the global read lock";
      case "BACKUP LOCK" -> "the backup lock";
      case "TABLE" -> "a metadata lock on " + new TableId(database, name);
      default -> "a metadata lock of type " + type;
    };
  }

  private static String holder(@Nullable String id, @Nullable String user, @Nullable String host) {
    return id == null
        ? "a transaction without a connection"
        : "connection " + id + (user == null ? "" : " (%s@%s)".formatted(user, host));
  }

  private static String heldBy(List<String> holders) {
    List<String> all = holders.stream().distinct().toList();
    int shown = Math.min(MAX_HOLDERS, all.size());
    return ", held by "
        + String.join(", ", all.subList(0, shown))
        + (all.size() > shown ? " and %d more".formatted(all.size() - shown) : "");
  }

  private static String on(Session session) {
    return session.table() == null ? "" : " on " + session.table();
  }

  private static String inState(Session session) {
    return session.state().isEmpty() ? "" : " (state: " + session.state() + ")";
  }

  /** Looks no further than the first string, where a row value could pass for a name. */
  static @Nullable String firstTable(String statement) {
    Matcher token = NAME_OR_QUOTE.matcher(statement);
    while (token.find() && token.group("quote") == null) {
      if (token.group("table") != null) {
        return token.group();
      }
    }
    return null;
  }

  private <T> List<T> ifVisible(String sql, Queries.RowMapper<T> mapper, Session session)
      throws SQLException {
    try {
      return Queries.list(connection, sql, mapper, session.id());
    } catch (SQLException e) {
      if (HIDDEN.contains(e.getErrorCode())) {
        return List.of();
      }
      throw e;
    }
  }
}
