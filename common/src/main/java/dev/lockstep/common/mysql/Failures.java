package dev.lockstep.common.mysql;

import com.mysql.cj.jdbc.exceptions.PacketTooBigException;
import dev.lockstep.common.Refusal;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;

/** Tells transient errors from permanent ones, and describes both without row values. */
public final class Failures {
  private static final Set<Integer> NO_FREE_CONNECTION = Set.of(1040, 1135, 1203, 1226);

  private static final int OPTION_PREVENTS_STATEMENT = 1290;
  private static final int STORAGE_ENGINE_ERROR = 1030;

  private static final Set<Integer> TRANSIENT =
      Set.of(
          3, 1004, 1021, 1026, 1114, 1878, 3675, // a file cannot be written, or the disk is full
          1047, // an XtraDB Cluster node is not ready
          1792, 1836, 1874, // the server is read-only
          2003, 2006, 2013, 9001, 9002, // a proxy has lost its server, or finds none
          3100, // a member of a group is leaving it, or see isRejectedByGroup
          3781, 3782, 3783, 3799, 4094, // a group elects a primary, or a member stops
          3101, // Group Replication has rolled back a conflicting transaction
          1040, // too many connections
          1053, // shutdown in progress
          1135, // cannot create a thread
          1152, 1184, // connection aborted
          1154, 1157, 1158, 1159, 1160, 1161, // network read or write failed or timed out
          1203, 1226, // too many connections for this user
          1205, // lock wait timeout
          1213, // deadlock
          1317, // query killed
          1412, // the table was rebuilt after the snapshot was opened
          3024, // statement timeout
          3032, 6400, // offline mode
          3169, // session killed
          4031); // idle session closed

  /** Errors outside SQLSTATE class 22 whose message quotes data or a piece of the statement. */
  private static final Set<Integer> QUOTING =
      Set.of(
          1022, 1062, 1064, 1292, 1300, 1366, 1411, 1525, 1526, 1586, 1591, 1761, 1762, 1859, 3854);

  private static final Pattern VALUE_START = Pattern.compile("['\"]|(?<=for value )");
  private static final Pattern PLACE =
      Pattern.compile(
          " for (?:(?:column|key) '[^']*'|column \\S+|function \\w+)(?: at row \\d+)?\\.?$");

  /** Messages that open with a name, and quote nothing but names. */
  private static final Set<Integer> NAMING = Set.of(1138, 1263, 1264, 1265, 1406);

  private static final int REPLICATION_HOOK_FAILED = 3100;

  private Failures() {}

  /** Whether the same work may succeed later, on a new connection, with no change by anyone. */
  public static boolean isTransient(Throwable failure) {
    if (isTls(failure)) {
      return false;
    }
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof Refusal || cause instanceof PacketTooBigException) {
        return false;
      }
      if (cause instanceof TransientCondition) {
        return true;
      }
      if (cause instanceof SQLException sql && sql.getErrorCode() > 0) {
        return isTransientError(sql);
      }
      if (cause instanceof IOException
          || cause instanceof SQLRecoverableException
          || cause instanceof SQLTimeoutException
          || (cause instanceof SQLException sql
              && isConnectionLoss(String.valueOf(sql.getSQLState())))) {
        return true;
      }
    }
    return false;
  }

  /**
   * Throws if the thread was told to stop. Libraries, such as Connect's offset reader, wrap the
   * interrupt in an exception of their own and leave the thread's flag cleared.
   */
  public static void throwIfInterrupted(Throwable failure) throws InterruptedException {
    boolean interrupted = Thread.interrupted();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      interrupted |= cause instanceof InterruptedException;
    }
    if (interrupted) {
      throw new InterruptedException();
    }
  }

  /**
   * Whether Group Replication refused a commit. A member does so while it leaves its group, and
   * always for a transaction that is too large. Only repetition tells the two apart.
   */
  public static boolean isRejectedByGroup(Throwable failure) {
    return failure instanceof SQLException sql && sql.getErrorCode() == REPLICATION_HOOK_FAILED;
  }

  /** What the operator can do about an error that no retry cures. */
  public static String advice(SQLException failure) {
    if (isRejectedByGroup(failure)) {
      return "Group Replication rejects in this way a transaction that is larger than"
          + " group_replication_transaction_size_limit; the server's error log gives the"
          + " size, or another cause. Raise the limit on every member (0 lifts it), then"
          + " restart the task.";
    }
    return "Remove the cause, then restart the task.";
  }

  /** SQLSTATE class 08 is a lost connection, except 08001 and 08004, which reject one. */
  private static boolean isConnectionLoss(String sqlState) {
    return sqlState.startsWith("08") && !sqlState.equals("08001") && !sqlState.equals("08004");
  }

  /** Whether one side turned the other's TLS down, as opposed to a connection lost on the way. */
  static boolean isTls(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String message = String.valueOf(cause.getMessage());
      if (cause instanceof GeneralSecurityException
          || (cause instanceof SSLHandshakeException
              && !(cause.getCause() instanceof IOException)
              && !message.contains("terminated the handshake"))
          || (cause instanceof IOException && message.contains("Received fatal alert"))) {
        return true;
      }
    }
    return offersNoTls(failure);
  }

  /** Whether TLS was required of a server that does not offer it. */
  static boolean offersNoTls(Throwable failure) {
    return String.valueOf(failure.getMessage()).startsWith("SSL Connection required")
        || (failure.getCause() != null && offersNoTls(failure.getCause()));
  }

  /** The error's number and message, with row values cut out. Names of columns and keys stay. */
  public static String describe(SQLException failure) {
    int code = failure.getErrorCode();
    String message = Objects.toString(failure.getMessage(), failure.getClass().getSimpleName());

    if (QUOTING.contains(code) || (isAboutValue(failure) && !NAMING.contains(code))) {
      message = withoutValues(message);
    } else if (failure instanceof SQLRecoverableException && failure.getCause() != null) {
      message = message.lines().findFirst().orElse("") + ": " + rootMessage(failure);
    }
    return code > 0 ? "MySQL error " + code + ": " + message : message;
  }

  static String rootMessage(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return Objects.toString(root.getMessage(), root.getClass().getSimpleName());
  }

  /**
   * MySQL does not escape what it quotes, so everything from the first quote to the closing "for
   * column" or "for key" is cut.
   */
  private static String withoutValues(String message) {
    Matcher start = VALUE_START.matcher(message);
    if (!start.find()) {
      return message;
    }
    Matcher place = PLACE.matcher(message);
    int end = place.find() ? place.start() : message.length();
    return start.start() > end
        ? message
        : message.substring(0, start.start()) + "(value hidden)" + message.substring(end);
  }

  /** Whether the server, or the account, has no free connection. */
  public static boolean isNoFreeConnection(Throwable failure) {
    return failure instanceof SQLException sql
        ? NO_FREE_CONNECTION.contains(sql.getErrorCode())
        : failure.getCause() != null && isNoFreeConnection(failure.getCause());
  }

  /** Whether a value caused the error, as opposed to a definition, a privilege or the server. */
  public static boolean isAboutValue(SQLException failure) {
    return String.valueOf(failure.getSQLState()).startsWith("22");
  }

  private static boolean isTransientError(SQLException error) {
    String message = String.valueOf(error.getMessage());
    return switch (error.getErrorCode()) {
      case OPTION_PREVENTS_STATEMENT -> message.matches("(?s).*read[-_]only.*");
      // 28 is the operating system's number for a full disk, and 168 is InnoDB's for a failed
      // allocation.
      case STORAGE_ENGINE_ERROR -> message.matches("(?s)Got error (28|168)\\b.*");
      default -> TRANSIENT.contains(error.getErrorCode());
    };
  }
}
