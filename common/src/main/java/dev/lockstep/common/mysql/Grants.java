package dev.lockstep.common.mysql;

import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the session's account may do, through its active roles too. A grant on columns counts for
 * nothing, since MySQL hides the table's other columns.
 */
public final class Grants {
  private static final String NAME = "`(?:[^`]|``)*+`";
  private static final Pattern LINE =
      Pattern.compile(
          "(GRANT|REVOKE) ((?:[^`]|N)+?) ON (\\*|N)\\.(\\*|N) (?:TO|FROM) (?s)(.*)"
              .replace("N)", NAME + ")"));

  private record Grant(String database, List<String> privileges, boolean grantable) {
    boolean gives(String privilege) {
      return privileges.contains(privilege) || privileges.contains("ALL PRIVILEGES");
    }
  }

  private final String account;
  private final List<Grant> global = new ArrayList<>();
  private final List<Grant> partialRevokes = new ArrayList<>();
  private final List<Grant> onDatabases = new ArrayList<>();
  private final Map<TableId, List<Grant>> onTables = new HashMap<>();
  private final boolean wildcards;
  private final boolean roles;
  private final NameCase names;

  Grants(String account, List<String> lines, boolean wildcards, boolean roles, NameCase names) {
    this.account = account;
    this.wildcards = wildcards;
    this.roles = roles;
    this.names = names;
    lines.stream().map(LINE::matcher).filter(Matcher::lookingAt).forEach(this::add);
  }

  private void add(Matcher line) {
    String privileges = line.group(2).replaceAll(NAME, "").replaceAll("\\([^)]*\\)", "(columns)");
    Grant grant =
        new Grant(
            name(line.group(3)),
            List.of(privileges.split(", ?")),
            line.group(5).endsWith(" WITH GRANT OPTION"));
    if (line.group(1).equals("REVOKE")) {
      partialRevokes.add(grant);
    } else if (line.group(3).equals("*")) {
      global.add(grant);
    } else if (line.group(4).equals("*")) {
      onDatabases.add(grant);
    } else {
      TableId table = new TableId(grant.database, name(line.group(4)));
      onTables.computeIfAbsent(table, unused -> new ArrayList<>()).add(grant);
    }
  }

  private String name(String quoted) {
    return quoted.equals("*")
        ? quoted
        : names.fold(quoted.substring(1, quoted.length() - 1).replace("``", "`"));
  }

  public static Grants of(Connection connection) throws SQLException {
    String user = Objects.requireNonNull(Queries.string(connection, "SELECT CURRENT_USER()"));
    return read(
        connection,
        quoted(user),
        "SHOW GRANTS",
        !"NONE".equals(Queries.string(connection, "SELECT CURRENT_ROLE()")));
  }

  /**
   * Reads the grants of another account, without those of its roles. {@code account} must be
   * {@linkplain #quoted quoted}.
   */
  public static Grants of(Connection connection, String account) throws SQLException {
    return of(connection, account, "");
  }

  /**
   * Reads the grants of another account, with those of the listed roles, which may be none. All
   * names must be {@linkplain #quoted quoted}.
   */
  public static Grants of(Connection connection, String account, String roles) throws SQLException {
    String using = roles.isEmpty() ? "" : " USING " + roles;
    return read(connection, account, "SHOW GRANTS FOR " + account + using, !roles.isEmpty());
  }

  /** {@code user@host} as GRANT takes it. */
  public static String quoted(String userAtHost) {
    int at = userAtHost.lastIndexOf('@');
    return Names.quote(userAtHost.substring(0, at))
        + '@'
        + Names.quote(userAtHost.substring(at + 1));
  }

  private static Grants read(Connection connection, String account, String query, boolean roles)
      throws SQLException {
    return new Grants(
        account,
        Queries.list(connection, query, row -> row.getString(1)),
        // With partial revokes on, % and _ in a grant stand for themselves.
        !"1".equals(Queries.string(connection, "SELECT 0 /*!80016 + @@partial_revokes */")),
        roles,
        "0".equals(Queries.string(connection, "SELECT @@lower_case_table_names"))
            ? NameCase.KEPT
            : NameCase.IGNORED);
  }

  /** The account, quoted as GRANT takes it. */
  public String account() {
    return account;
  }

  /** Whether the privilege is held on the whole database; for null, on {@code *.*}. */
  public boolean has(String privilege, @Nullable String database) {
    boolean everywhere = global.stream().anyMatch(grant -> grant.gives(privilege));
    if (database == null) {
      return everywhere;
    }
    String folded = names.fold(database);
    boolean revoked =
        partialRevokes.stream().anyMatch(r -> r.gives(privilege) && r.database.equals(folded));
    return (everywhere && !revoked) || byDatabaseGrant(privilege, folded);
  }

  /** Whether the privilege is held on {@code *.*} with the grant option. */
  public boolean canGrant(String privilege) {
    return global.stream().anyMatch(grant -> grant.gives(privilege) && grant.grantable());
  }

  /** Whether the privilege is held on the whole table. */
  public boolean hasOnTable(String privilege, TableId table) {
    return has(privilege, table.database())
        || onTables.getOrDefault(names.fold(table), List.of()).stream()
            .anyMatch(grant -> grant.gives(privilege));
  }

  /**
   * Whether the privilege is held on all that a wildcard of {@code database.include.list} can
   * match. A grant or a revoke on fewer databases can still take it away from those.
   */
  public boolean hasOnAll(String privilege, String wildcard) {
    return has(privilege, wildcard.replace('*', DatabasePattern.ANY_TEXT));
  }

  /** The databases that a grant or a partial revoke names, which the account may not be shown. */
  public List<String> databases() {
    return Stream.concat(partialRevokes.stream(), onDatabases.stream())
        .map(Grant::database)
        .filter(database -> !wildcards || !database.replaceAll("\\\\.", "").contains("%"))
        .map(database -> pattern(database).literal())
        .toList();
  }

  /** The statement that gives these privileges on all that the wildcard can match. */
  public String statementForAll(List<String> privileges, String wildcard) {
    String pattern = DatabasePattern.escaped(wildcard).replaceAll("\\*+", "%");
    return grant(privileges, wildcards && !pattern.equals("%") ? Names.quote(pattern) : "*");
  }

  /**
   * The statement that gives these privileges on the whole database. Since it may take the place of
   * a grant with wildcards, it should list all that are needed, not only those that are missing.
   */
  public String statement(List<String> privileges, String database) {
    String folded = names.fold(database);
    boolean mustBeExact =
        wildcards
            && (database.contains("\\")
                || matching(folded).stream().anyMatch(grant -> !grant.database.equals(folded)));
    return grant(
        privileges, Names.quote(mustBeExact ? DatabasePattern.escaped(database) : database));
  }

  private String grant(List<String> privileges, String databases) {
    return "GRANT %s ON %s.* TO %s;".formatted(String.join(", ", privileges), databases, account);
  }

  /**
   * Of several grants that match a database, MySQL uses only the most specific one. With active
   * roles, it adds up those that have wildcards, unless there is one that has none.
   */
  private boolean byDatabaseGrant(String privilege, String database) {
    List<Grant> matching = matching(database);
    int most = matching.stream().mapToInt(this::specificity).max().orElse(0);
    if (roles && most != Integer.MAX_VALUE) {
      return matching.stream().anyMatch(grant -> grant.gives(privilege));
    }
    // MySQL does not define which of two equally specific patterns it uses.
    List<Grant> used = matching.stream().filter(grant -> specificity(grant) == most).toList();
    return !used.isEmpty()
        && used.stream()
            .allMatch(
                one ->
                    used.stream()
                        .anyMatch(g -> g.database.equals(one.database) && g.gives(privilege)));
  }

  private int specificity(Grant grant) {
    return pattern(grant.database).specificity();
  }

  private List<Grant> matching(String database) {
    return onDatabases.stream().filter(grant -> pattern(grant.database).covers(database)).toList();
  }

  private DatabasePattern pattern(String granted) {
    return new DatabasePattern(granted, wildcards);
  }
}
