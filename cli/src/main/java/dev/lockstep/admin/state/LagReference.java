package dev.lockstep.admin.state;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The server that a sink's lag is measured against: the one that its source connector reads, which
 * may itself be a replica that is behind. The component names are part of the {@code --json}
 * output.
 *
 * @param replicaOf its replication channels
 * @param error why the channels could not be read
 * @param silent whether the server did not answer at all
 */
public record LagReference(
    @Nullable String address,
    List<Channel> replicaOf,
    @Nullable String error,
    @JsonIgnore boolean silent) {
  private static final int SYNTAX_ERROR = 1064;

  /**
   * One row of {@code SHOW REPLICA STATUS}.
   *
   * @param running whether both the receiver and the applier thread run
   * @param lagMs null if the channel is stopped or reports no lag
   */
  public record Channel(String address, boolean running, @Nullable Long lagMs) {
    private String describe() {
      String state = running ? "an unknown time behind it" : "whose replication is stopped";
      return "a replica of %s, %s"
          .formatted(
              address,
              lagMs == null ? state : Words.brief(Duration.ofMillis(lagMs)) + " behind it");
    }
  }

  public LagReference(@Nullable String address, List<Channel> replicaOf, @Nullable String error) {
    this(address, replicaOf, error, false);
  }

  public static LagReference of(Connector source) {
    Endpoint endpoint;
    try {
      endpoint = source.endpoint();
    } catch (Failure e) {
      return new LagReference(null, List.of(), e.getMessage());
    }
    try (Connection connection = endpoint.connect(Endpoint.CONNECT_TIMEOUT)) {
      return new LagReference(endpoint.address(), channels(connection), null);
    } catch (SQLException e) {
      boolean silent = Failures.isTransient(e) && !Failures.isNoFreeConnection(e);
      return new LagReference(
          endpoint.address(), List.of(), source.unreadable(e).getMessage(), silent);
    }
  }

  private static List<Channel> channels(Connection connection) throws SQLException {
    try {
      return Queries.list(
          connection, "SHOW REPLICA STATUS", row -> channel(row, "Source", "Replica"));
    } catch (SQLException e) {
      if (e.getErrorCode() != SYNTAX_ERROR) {
        throw e;
      }
      // MySQL before 8.0.22.
      return Queries.list(connection, "SHOW SLAVE STATUS", row -> channel(row, "Master", "Slave"));
    }
  }

  private static Channel channel(ResultSet row, String source, String replica) throws SQLException {
    boolean running =
        "Yes".equals(row.getString(replica + "_IO_Running"))
            && "Yes".equals(row.getString(replica + "_SQL_Running"));
    String seconds = row.getString("Seconds_Behind_" + source);
    return new Channel(
        row.getString(source + "_Host") + ":" + row.getString(source + "_Port"),
        running,
        running && seconds != null ? Long.valueOf(1000 * Long.parseLong(seconds)) : null);
  }

  public boolean stopped() {
    return replicaOf.stream().anyMatch(channel -> !channel.running());
  }

  /** How far the server is behind its own sources; empty if a channel does not say. */
  public Optional<Duration> ownLag() {
    long longest = 0;
    for (Channel channel : replicaOf) {
      if (channel.lagMs() == null) {
        return Optional.empty();
      }
      longest = Math.max(longest, channel.lagMs());
    }
    return Optional.of(Duration.ofMillis(longest));
  }

  /** A warning to print beside the lag. Empty if the server is known not to be a replica. */
  public Optional<String> caveat() {
    String against = "measured against " + (address == null ? "the source's server" : address);
    if (error != null) {
      return Optional.of(against + ", which may be a replica. " + error);
    }
    String channels = replicaOf.stream().map(Channel::describe).collect(Collectors.joining("; "));
    return replicaOf.isEmpty() ? Optional.empty() : Optional.of(against + ", " + channels);
  }
}
