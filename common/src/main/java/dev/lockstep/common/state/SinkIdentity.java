package dev.lockstep.common.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What tells one sink from all others on a target: its state database and its connector's name.
 * Each of its sessions holds a named lock that is made from these and from the session's purpose.
 */
public record SinkIdentity(String stateDatabase, String connector) {
  /** The sink's setting that names the state database. */
  public static final String DATABASE_KEY = "state.database";

  public static final String DEFAULT_DATABASE = "_lockstep";

  // A running task of an earlier version is found by these names too, so they never change.
  public static final String MAIN_SESSION = "rows";
  public static final String DDL_SESSION = "ddl";
  public static final List<String> COPY_SESSIONS =
      IntStream.range(0, 32).mapToObj(i -> "lane" + i).toList();
  public static final List<String> CHECKSUM_SESSIONS =
      List.of("checksum0", "checksum1", "checksum2", "checksum3");

  public static final List<String> WRITING_SESSIONS =
      Stream.concat(Stream.of(MAIN_SESSION, DDL_SESSION), COPY_SESSIONS.stream()).toList();
  public static final List<String> ALL_SESSIONS =
      Stream.concat(WRITING_SESSIONS.stream(), CHECKSUM_SESSIONS.stream()).toList();

  /** A name of this sink's own, for a named lock or a marker table. */
  public String privateName(String purpose) {
    byte[] owner = (stateDatabase + '\0' + connector).getBytes(UTF_8);
    return "lockstep_" + purpose + '_' + UUID.nameUUIDFromBytes(owner).toString().replace("-", "");
  }

  /** Unlike {@code equals}, this allows for a server that folds database names to lower case. */
  public boolean is(SinkIdentity other) {
    return connector.equals(other.connector) && stateDatabase.equalsIgnoreCase(other.stateDatabase);
  }

  /** The ids of this sink's sessions on the server by purpose, whichever task has opened them. */
  public Map<String, Long> sessions(Connection connection) throws SQLException {
    Map<String, Long> ids = new LinkedHashMap<>();
    String holders =
        String.join(", ", Collections.nCopies(ALL_SESSIONS.size(), "IFNULL(IS_USED_LOCK(?), 0)"));
    Object[] locks = ALL_SESSIONS.stream().map(this::privateName).toArray();
    String found = Queries.string(connection, "SELECT CONCAT_WS(',', " + holders + ")", locks);
    String[] byPurpose = requireNonNull(found).split(",", -1);
    for (int i = 0; i < byPurpose.length; i++) {
      if (!byPurpose[i].equals("0")) {
        ids.put(ALL_SESSIONS.get(i), Long.valueOf(byPurpose[i]));
      }
    }
    return ids;
  }

  /** Ends the sink's sessions, whose open transactions may hold row locks. */
  public void endSessions(Connection connection) throws SQLException {
    for (long id : sessions(connection).values()) {
      Sessions.kill(connection, id);
    }
  }

  /** The refusal for state that cannot be trusted; {@code what} says what is wrong with it. */
  public CannotResume damaged(String what) {
    return new CannotResume(
        "The state of sink '%1$s' in database %2$s is damaged: %3$s. Restore the target from a backup, state database included. Or keep the tables: run lockstep release --sink '%1$s' --forget --abandon-backlog, set existing.tables=adopt and resume the connector. The sink then replaces the rows that differ, and saves them in displaced_rows."
            .formatted(connector, Names.quote(stateDatabase), what),
        CannotResume.TOPIC_END);
  }

  /** The refusal for a table that this sink wants and the sink {@code owner} has. */
  public Refusal notTheOwner(TableId target, String owner) {
    return new Refusal(
        "Target table %1$s is owned by sink '%2$s'. Nothing was written. Use database.rename or a table filter to keep the sinks apart. If that sink no longer writes to this server, run lockstep release --sink '%2$s' --on '%3$s' --abandon-backlog, and restart the task with existing.tables=adopt."
            .formatted(target, owner, connector));
  }
}
