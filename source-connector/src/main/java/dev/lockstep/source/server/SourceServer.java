package dev.lockstep.source.server;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.ServerStatus;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;

/** Asks the source about itself, on a connection that the caller owns. Nothing is cached. */
public final class SourceServer {
  private final Connection connection;

  public SourceServer(Connection connection) {
    this.connection = connection;
  }

  public String uuid() throws SQLException {
    return BinlogStatus.serverUuid(connection);
  }

  public boolean gtidsOn() throws SQLException {
    return select("@@global.gtid_mode").equals("ON");
  }

  public GtidSet executed() throws SQLException {
    return BinlogStatus.executed(connection);
  }

  /** The executed GTIDs and those still committing, which a binlog reader may have seen already. */
  public GtidSet logged() throws SQLException {
    // Read in this order, because a committing GTID moves from gtid_owned to gtid_executed.
    GtidSet committing = parseOwned(select("@@global.gtid_owned"));
    return committing.union(executed());
  }

  /**
   * Each GTID is followed by {@code #} and its owner's thread id, and the next origin's UUID
   * follows that id with no separator: {@code uuidA:1#52uuidB:tag:1#53}.
   */
  private static GtidSet parseOwned(String owned) {
    return GtidSet.parse(
        owned.replaceAll("#\\d+?(?=\\p{XDigit}{8}-)", ",").replaceAll("#\\d+", ""));
  }

  /**
   * Whether more transactions may yet arrive by replication, or the server has yet to be promoted.
   */
  boolean isReplica() throws SQLException {
    return select("@@read_only").equals("1") || !channels().isEmpty();
  }

  /** The GTIDs that its replication channels have received, applied or not. */
  public GtidSet retrieved() throws SQLException {
    return channels().stream().map(GtidSet::parse).reduce(GtidSet.EMPTY, GtidSet::union);
  }

  /** The GTIDs that each replication channel has received. */
  List<String> channels() throws SQLException {
    String status =
        select("0 /*!80022 + 1 */").equals("1") ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
    return Queries.list(connection, status, row -> row.getString("Retrieved_Gtid_Set"));
  }

  public GtidSet purged() throws SQLException {
    return GtidSet.parse(select("@@global.gtid_purged"));
  }

  public FilePosition end() throws SQLException {
    return BinlogStatus.end(connection);
  }

  /** All that the server has logged, as a position of the same kind as {@code like}. */
  public Position head(Position like) throws SQLException {
    return like.isGtids() ? logged() : end();
  }

  /** Where each binlog file that the server still has ends, the oldest file first. */
  public List<FilePosition> files() throws SQLException {
    return Queries.list(
        connection, "SHOW BINARY LOGS", row -> new FilePosition(row.getString(1), row.getLong(2)));
  }

  /** A position up to which every transaction is visible to a snapshot opened from now on. */
  public Position visibleMark(boolean byGtid) throws SQLException, InterruptedException {
    if (byGtid) {
      return executed();
    }
    FilePosition end = end();
    CommitLocks.drain(connection);
    return end;
  }

  /** Collation names by id. The returned function does not use the connection. */
  public IntFunction<String> collationNames() throws SQLException {

    Map<Integer, String> names =
        pairs("SELECT ID, COLLATION_NAME FROM information_schema.COLLATIONS", row -> row.getInt(1));
    return id -> {
      String name = names.get(id);
      if (name == null) {
        throw new Refusal(
            "The binlog names collation %d, which the source server does not have. Install it on the source, or reset the connector's offsets to copy the tables again."
                .formatted(id));
      }
      return name;
    };
  }

  /** The settings with which a crash of the server's machine can lose committed transactions. */
  public List<String> unsyncedSettings() throws SQLException {
    return variables("sync_binlog", "innodb_flush_log_at_trx_commit").entrySet().stream()
        .filter(setting -> !setting.getValue().equals("1"))
        .map(setting -> setting.getKey() + "=" + setting.getValue())
        .toList();
  }

  /** Those of these global variables that the server has, by name. */
  Map<String, String> variables(String... names) throws SQLException {
    return pairs(
        "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('" + String.join("', '", names) + "')",
        row -> row.getString(1));
  }

  private <K> Map<K, String> pairs(String query, Queries.RowMapper<K> key) throws SQLException {
    Map<K, String> pairs = new LinkedHashMap<>();
    Queries.list(connection, query, row -> Map.entry(key.map(row), row.getString(2)))
        .forEach(pair -> pairs.put(pair.getKey(), pair.getValue()));
    return pairs;
  }

  /** Whether the server has started after that time. Its uptime is exact only to a second. */
  boolean startedSince(long epochSeconds) throws SQLException {
    long now = nowMillis() / 1000;
    long uptime =
        Queries.list(connection, "SHOW GLOBAL STATUS LIKE 'Uptime'", row -> row.getLong(2)).get(0);
    return now - uptime + 1 >= epochSeconds;
  }

  public long threadsRunning() throws SQLException {
    return ServerStatus.threadsRunning(connection);
  }

  /** The server's clock, which also stamps its commits. */
  public long nowMillis() throws SQLException {
    return Long.parseLong(select("FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)"));
  }

  String select(String expression) throws SQLException {
    return Objects.requireNonNull(Queries.string(connection, "SELECT " + expression), expression);
  }
}
