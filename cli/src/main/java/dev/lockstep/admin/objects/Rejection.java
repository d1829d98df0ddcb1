package dev.lockstep.admin.objects;

import dev.lockstep.common.mysql.Failures;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Why a server has refused a definition, or a statement in one. No row was read for it. */
record Rejection(int code, String message) {
  private static final int UNSAFE_FUNCTION = 1418;
  private static final int NO_SUCH_ROUTINE = 1305;
  private static final int NO_SUCH_TABLE = 1146;
  private static final Set<Integer> DENIED = Set.of(1044, 1142, 1143, 1227, 1345, 1370, 1449);
  private static final Set<Integer> WRONG_ARGUMENTS = Set.of(1318, 1582);

  /** An unknown database, table, column, routine, variable or index, or a broken view. */
  private static final Set<Integer> UNKNOWN =
      Set.of(1049, 1054, NO_SUCH_TABLE, 1176, 1193, NO_SUCH_ROUTINE, 1356, 1630);

  private static final Pattern LEGACY_HASH =
      Pattern.compile("(?i)FUNCTION .*\\.(MD5|SHA1?) does not exist");
  private static final Pattern NAME = Pattern.compile("'(?:[^']*\\.)?([^']*)'");

  /** Throws the failure unless it is the server's answer to the statement. */
  static Rejection of(SQLException failure) throws SQLException {
    if (Failures.isTransient(failure) || failure.getErrorCode() == 0) {
      throw failure;
    }
    return new Rejection(failure.getErrorCode(), String.valueOf(failure.getMessage()));
  }

  /** The server's words, with advice where they have none. */
  String explained() {
    if (code == UNSAFE_FUNCTION) {
      return "It declares neither DETERMINISTIC, NO SQL nor READS SQL DATA, so the target needs SET"
          + " GLOBAL log_bin_trust_function_creators = ON.";
    }
    return "MySQL error %d: %s.%s"
        .formatted(
            code,
            message.replaceFirst("\\.$", ""),
            LEGACY_HASH.matcher(message).matches()
                ? " From MySQL 9.6 on it is in component_classic_hashing, which takes only strings."
                : "");
  }

  boolean isDenial() {
    return DENIED.contains(code);
  }

  boolean isUnknownName() {
    return UNKNOWN.contains(code);
  }

  boolean isUnknownRoutine() {
    return code == NO_SUCH_ROUTINE;
  }

  boolean isUnknownTable() {
    return code == NO_SUCH_TABLE;
  }

  /** Only a routine that exists can have the wrong number of arguments. */
  boolean showsThatItExists() {
    return WRONG_ARGUMENTS.contains(code);
  }

  /** The last part of the first name that the message quotes. */
  String name() {
    Matcher quoted = NAME.matcher(message);
    return quoted.find() ? quoted.group(1) : "";
  }
}
