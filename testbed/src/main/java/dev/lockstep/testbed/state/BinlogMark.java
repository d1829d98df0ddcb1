package dev.lockstep.testbed.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The end of a source's binlog at one moment, in both kinds of position. */
public record BinlogMark(String gtids, String file, long offset) {
  private static final Pattern FILE_POSITION = Pattern.compile("(.+\\.\\d+):(\\d+)");

  public static BinlogMark of(MySqlServer source) {
    // SHOW MASTER STATUS was renamed in 8.4, but this statement works in every version.
    List<Map<String, @Nullable String>> logs = source.query("SHOW BINARY LOGS");
    Map<String, @Nullable String> last = logs.get(logs.size() - 1);
    return new BinlogMark(
        source.value("SELECT @@gtid_executed"),
        requireNonNull(last.get("Log_name")),
        Long.parseLong(requireNonNull(last.get("File_size"))));
  }

  /** Whether a position is at or past this mark. Any server can judge the GTID sets. */
  boolean isReachedBy(String position, MySqlServer judge) {
    Matcher at = FILE_POSITION.matcher(position);
    if (!at.matches()) {
      return judge.value("SELECT GTID_SUBSET(?, ?)", gtids, position).equals("1");
    }
    int order = at.group(1).compareTo(file);
    return order > 0 || (order == 0 && Long.parseLong(at.group(2)) >= offset);
  }
}
