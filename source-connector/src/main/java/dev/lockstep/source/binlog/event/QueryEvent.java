package dev.lockstep.source.binlog.event;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.SessionSettings;
import dev.lockstep.common.value.ByteReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The layout of a QUERY event: post-header, status variables, default database, text. */
public final class QueryEvent {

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

  private final byte[] event;
  private final long seconds;
  private final boolean usedTemporaryTable;
  private final int statusFrom;
  private final int databaseFrom;
  private final int textFrom;
  private final int end;

  /**
   * Finds the parts of a QUERY or EXECUTE_LOAD_QUERY event, and decodes none of them yet. {@code
   * from} and {@code to} bound its body: after the common header, without the checksum.
   */
  public QueryEvent(byte[] event, int from, int to, long seconds, int postHeaderLength) {
    ByteReader body = new ByteReader(event, from, to);
    body.take(8); // thread id and run time
    int databaseLength = body.u8();
    body.take(2); // error code
    int statusLength = body.u16();
    body.take(postHeaderLength - QUERY_POST_HEADER);
    this.statusFrom = body.take(statusLength);
    this.databaseFrom = body.take(databaseLength);
    if (body.u8() != 0) {
      throw ByteReader.damaged("its lengths do not match its size");
    }
    this.textFrom = body.position();
    this.end = to;
    this.event = event;
    this.seconds = seconds;
    // The common header ends with two bytes of flags.
    this.usedTemporaryTable = from >= Event.HEADER && (event[from - 2] & THREAD_SPECIFIC) != 0;
  }

  boolean textIs(String ascii) {
    return end - textFrom == ascii.length() && textStartsWith(ascii);
  }

  boolean textStartsWith(String ascii) {
    return end - textFrom >= ascii.length()
        && Arrays.equals(
            event,
            textFrom,
            textFrom + ascii.length(),
            ascii.getBytes(US_ASCII),
            0,
            ascii.length());
  }

  public LoggedStatement statement() {
    List<String> reached = new ArrayList<>();
    SessionSettings settings = settings(new ByteReader(event, statusFrom, databaseFrom), reached);
    String database = new String(event, databaseFrom, textFrom - 1 - databaseFrom, UTF_8);
    return new LoggedStatement(
        Arrays.copyOfRange(event, textFrom, end), database, settings, null, reached);
  }

  private SessionSettings settings(ByteReader in, List<String> reached) {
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
    while (in.remaining() > 0) {
      switch (in.u8()) {
        case FLAGS -> flags = in.unsigned(4);
        case SQL_MODE -> sqlMode = in.unsigned(8);
        case AUTO_INCREMENT -> {
          increment = in.u16();
          offset = in.u16();
        }
        case CHARSET -> {
          client = in.u16();
          connection = in.u16();
          server = in.u16();
        }
        case TIME_ZONE -> zone = new String(in.bytes(in.u8()), UTF_8);
        case CATALOG -> in.take(in.u8());
        case LC_TIME_NAMES -> locale = in.u16();
        case DATABASE_CHARSET -> database = in.u16();
        case TABLE_MAP_FOR_UPDATE, DDL_XID -> in.take(8);
        case SOURCE_DATA_WRITTEN -> in.take(4);
        case INVOKER -> {
          in.take(in.u8());
          in.take(in.u8());
        }
        case UPDATED_DATABASES -> readDatabases(in, reached);
        case MICROSECONDS -> microseconds = (int) in.unsigned(3);
        case EXPLICIT_DEFAULTS_FOR_TIMESTAMP -> explicitDefaults = in.u8() != 0;
        case DEFAULT_COLLATION_FOR_UTF8MB4 -> utf8mb4 = in.u16();
        case REQUIRE_PRIMARY_KEY, DEFAULT_TABLE_ENCRYPTION -> in.take(1);
        // A newer variable has no known length. Servers write those last, and replicas stop here.
        default -> in.take(in.remaining());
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

  private static void readDatabases(ByteReader in, List<String> names) {
    int count = in.u8();
    int start = in.position();
    while (count != TOO_MANY_DATABASES && names.size() < count) {
      if (in.u8() == 0) {
        names.add(new String(in.array(), start, in.position() - 1 - start, UTF_8));
        start = in.position();
      }
    }
  }
}
