package dev.lockstep.common.mysql;

import dev.lockstep.common.table.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the session's account may do, through its active roles too. */
public final class Grants {
  private static final String NAME = "`(?:[^`]|``)*+`";
  private static final Pattern LINE =
      Pattern.compile(
          "(GRANT|REVOKE) ((?:[^`]|N)+?) ON (\\*|N)\\.(\\*|N) (?:TO|FROM) "
              .replace("N)", NAME + ")"));

  /** A null database is all of them. */
  private record Grant(
      boolean revoked, List<String> privileges, @Nullable String database, boolean oneTable) {}

  private final String account;
  private final List<Grant> grants = new ArrayList<>();
  private final boolean wildcards;
  private final boolean ignoreCase;

  Grants(String account, List<String> lines, boolean wildcards, boolean ignoreCase) {
    this.account = account;
    this.wildcards = wildcards;
    this.ignoreCase = ignoreCase;
    for (String line : lines) {
      Matcher grant = LINE.matcher(line);
      if (grant.lookingAt()) {
        String scope = grant.group(3);
        grants.add(
            new Grant(
                grant.group(1).equals("REVOKE"),
                List.of(grant.group(2).split(", ?")),
                scope.equals("*")
                    ? null
                    : scope.substring(1, scope.length() - 1).replace("``", "`"),
                !grant.group(4).equals("*")));
      }
    }
  }

  public static Grants of(Connection connection) throws SQLException {
    String user = Objects.requireNonNull(Queries.string(connection, "SELECT CURRENT_USER()"));
    int at = user.lastIndexOf('@');
    return new Grants(
        Names.quote(user.substring(0, at)) + '@' + Names.quote(user.substring(at + 1)),
        Queries.list(connection, "SHOW GRANTS", row -> row.getString(1)),
        // With partial revokes on, % and _ in a grant stand for themselves.
        !"1".equals(Queries.string(connection, "SELECT 0 /*!80016 + @@partial_revokes */")),
        !"0".equals(Queries.string(connection, "SELECT @@lower_case_table_names")));
  }

  /** The account, quoted as GRANT takes it. */
  public String account() {
    return account;
  }

  /** Whether the privilege is held on the database or a table in it; for null, on {@code *.*}. */
  public boolean has(String privilege, @Nullable String database) {
    String wanted = privilege.toUpperCase(Locale.ROOT);
    boolean global = false;
    boolean revoked = false;
    for (Grant grant : grants) {
      if (!grant.privileges.contains(wanted) && !grant.privileges.contains("ALL PRIVILEGES")) {
        continue;
      }
      if (grant.database == null) {
        global = true;
      } else if (database != null && covers(grant.database, grant.oneTable, database)) {
        if (!grant.revoked) {
          return true;
        }
        revoked = true;
      }
    }
    return global && !revoked;
  }

  private boolean covers(String granted, boolean oneTable, String database) {
    boolean pattern = wildcards && !oneTable;
    StringBuilder regex = new StringBuilder();
    for (int i = 0; i < granted.length(); i++) {
      char c = granted.charAt(i);
      if (pattern && c == '%') {
        regex.append(".*");
      } else if (pattern && c == '_') {
        regex.append('.');
      } else {
        boolean escape = pattern && c == '\\' && i + 1 < granted.length();
        regex.append(Pattern.quote(String.valueOf(escape ? granted.charAt(++i) : c)));
      }
    }
    int flags = Pattern.DOTALL | (ignoreCase ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0);
    return Pattern.compile(regex.toString(), flags).matcher(database).matches();
  }
}
