package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.Refusal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The layout of a QUERY event: post-header, status variables, default database, text. */
final class QueryEvent {
  private static final int COMMON_HEADER = 19;
  private static final int THREAD_SPECIFIC = 0x4;
  private static final int QUERY_POST_HEADER = 13;
  private static final long NO_FOREIGN_KEY_CHECKS = 1L << 26;
  private static final int TOO_MANY_DATABASES = 254;

  private static final int FLAGS = 0;
  private static final int SQL_MODE = 1;
  private static final int AUTO_INCREMENT = 3;
  private static final int CHARSET = 4;
  private static final int TIME_ZONE = 5;
  private static final int CATALOG = 6;
  private static final int LC_TIME_NAMES = 7;
  private static final int DATABASE_CHARSET = 8;
  private static final int TABLE_MAP_FOR_UPDATE = 9;
  private static final int SOURCE_DATA_WRITTEN = 10;
  private static final int INVOKER = 11;
  private static final int UPDATED_DATABASES = 12;
  private static final int MICROSECONDS = 13;
  private static final int EXPLICIT_DEFAULTS_FOR_TIMESTAMP = 16;
  private static final int DDL_XID = 17;
  private static final int DEFAULT_COLLATION_FOR_UTF8MB4 = 18;
  private static final int REQUIRE_PRIMARY_KEY = 19;
  private static final int DEFAULT_TABLE_ENCRYPTION = 20;

  private final byte[] bytes;
  private final int end;
  private final List<String> reached = new ArrayList<>();
  private int at;

  private QueryEvent(byte[] bytes, int from, int to) {
    this.bytes = bytes;
    this.at = from;
    this.end = to;
  }

  static LoggedStatement parse(byte[] event, int from, int to, long seconds, int postHeaderLength) {
    if (from < 0 || to > event.length || from > to || postHeaderLength < QUERY_POST_HEADER) {
      throw damaged();
    }
    QueryEvent body = new QueryEvent(event, from, to);
    body.skip(8); // thread id and run time
    int databaseLength = body.number(1);
    body.skip(2); // error code
    int statusLength = body.number(2);
    body.skip(postHeaderLength - QUERY_POST_HEADER);
    int status = body.skip(statusLength);
    // The common header ends with two bytes of flags.
    boolean temporary = from >= COMMON_HEADER && (event[from - 2] & THREAD_SPECIFIC) != 0;
    QueryEvent variables = new QueryEvent(event, status, body.at);
    SessionSettings settings = variables.settings(seconds, temporary);
    String database = body.string(databaseLength);
    if (body.number(1) != 0) {
      throw damaged();
    }
    byte[] text = Arrays.copyOfRange(event, body.at, to);
    return new LoggedStatement(text, database, settings, null, variables.reached);
  }

  private SessionSettings settings(long seconds, boolean usedTemporaryTable) {
    long flags = 0;
    long sqlMode = 0;
    int client = 0;
    int connection = 0;
    int server = 0;
    int database = 0;
    int utf8mb4 = 0;
    @Nullable String zone = null;
    int microseconds = 0;
    int increment = 1;
    int offset = 1;
    int locale = 0;
    @Nullable Boolean explicitDefaults = null;
    while (at < end) {
      switch (number(1)) {
        case FLAGS -> flags = wide(4);
        case SQL_MODE -> sqlMode = wide(8);
        case AUTO_INCREMENT -> {
          increment = number(2);
          offset = number(2);
        }
        case CHARSET -> {
          client = number(2);
          connection = number(2);
          server = number(2);
        }
        case TIME_ZONE -> zone = string(number(1));
        case CATALOG -> skip(number(1));
        case LC_TIME_NAMES -> locale = number(2);
        case DATABASE_CHARSET -> database = number(2);
        case TABLE_MAP_FOR_UPDATE, DDL_XID -> skip(8);
        case SOURCE_DATA_WRITTEN -> skip(4);
        case INVOKER -> {
          skip(number(1));
          skip(number(1));
        }
        case UPDATED_DATABASES -> readDatabases();
        case MICROSECONDS -> microseconds = number(3);
        case EXPLICIT_DEFAULTS_FOR_TIMESTAMP -> explicitDefaults = number(1) != 0;
        case DEFAULT_COLLATION_FOR_UTF8MB4 -> utf8mb4 = number(2);
        case REQUIRE_PRIMARY_KEY, DEFAULT_TABLE_ENCRYPTION -> skip(1);
        // A newer variable has no known length. Servers write those last, and replicas stop here.
        default -> at = end;
      }
    }
    return new SessionSettings(
        sqlMode,
        client,
        connection,
        server,
        database,
        utf8mb4,
        zone,
        seconds,
        microseconds,
        (flags & NO_FOREIGN_KEY_CHECKS) == 0,
        increment,
        offset,
        locale,
        explicitDefaults,
        usedTemporaryTable);
  }

  private void readDatabases() {
    int count = number(1);
    int name = at;
    for (int left = count == TOO_MANY_DATABASES ? 0 : count; left > 0; ) {
      if (number(1) == 0) {
        reached.add(new String(bytes, name, at - 1 - name, UTF_8));
        name = at;
        left--;
      }
    }
  }

  /** Returns where the skipped bytes start. */
  private int skip(int length) {
    if (length > end - at) {
      throw damaged();
    }
    at += length;
    return at - length;
  }

  private long wide(int length) {
    int start = skip(length);
    long value = 0;
    for (int i = length - 1; i >= 0; i--) {
      value = (value << 8) | (bytes[start + i] & 0xFF);
    }
    return value;
  }

  private int number(int length) {
    return (int) wide(length);
  }

  private String string(int length) {
    return new String(bytes, skip(length), length, UTF_8);
  }

  private static Refusal damaged() {
    return new Refusal(
        "A statement event in the binlog is damaged: its lengths do not match its size. Check the"
            + " file with mysqlbinlog; if it is damaged, reset the source's offsets to copy"
            + " again.");
  }
}
