package dev.lockstep.common.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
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

  /** Begins the {@code reason} in {@code table_status} of a table that is set aside. */
  public static final String SET_ASIDE = "Set aside. ";

  /** The {@code force_state} of a sink that {@code lockstep release} has stopped for good. */
  public static final String RELEASED = "RELEASED";

  // A running task of an earlier release is found by these names too, so they never change.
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

  /** The purposes of this sink's sessions on the server, whichever task has opened them. */
  public List<String> openSessions(Connection connection) throws SQLException {
    String holders =
        ALL_SESSIONS.stream()
            .map(purpose -> "IF(IS_FREE_LOCK(?), NULL, '" + purpose + "')")
            .collect(Collectors.joining(",", "SELECT CONCAT_WS(',',", ")"));
    String found =
        Queries.string(connection, holders, ALL_SESSIONS.stream().map(this::privateName).toArray());
    return ALL_SESSIONS.stream()
        .filter(List.of(requireNonNull(found).split(",", -1))::contains)
        .toList();
  }
}
