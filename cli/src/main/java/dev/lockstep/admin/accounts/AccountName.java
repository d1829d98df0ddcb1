package dev.lockstep.admin.accounts;

import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.Names;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The name of an account or a role. Its text is the form that GRANT takes. */
public record AccountName(String user, String host) implements Comparable<AccountName> {
  /** The accounts that MySQL, its clustering tools and the managed services create themselves. */
  private static final Pattern SERVERS_OWN =
      Pattern.compile(
          "mysql\\.(sys|session|infoschema)|mysql_innodb_(cluster|cs|rs)_.*|mysql_router\\d+_.*"
              + "|mysql\\.pxc\\..*|rdsadmin|rdsrepladmin.*|rds_superuser_role|AWS_\\w+_ACCESS"
              + "|cloudsql\\w+|azure_superuser|debian-sys-maint");

  public AccountName {
    host = host.toLowerCase(Locale.ROOT);
  }

  /** Reads the user from this column, and the host from the next. */
  static AccountName read(ResultSet row, int column) throws SQLException {
    return new AccountName(row.getString(column), row.getString(column + 1));
  }

  /** Reads {@code user@host}, as MySQL prints a definer. */
  public static AccountName parse(String userAtHost) {
    int at = userAtHost.lastIndexOf('@');
    return new AccountName(userAtHost.substring(0, at), userAtHost.substring(at + 1));
  }

  static AccountName current(Connection connection) throws SQLException {
    return parse(Objects.requireNonNull(Queries.string(connection, "SELECT CURRENT_USER()")));
  }

  public static String list(Collection<AccountName> names) {
    return names.stream().map(AccountName::toString).collect(Collectors.joining(", "));
  }

  boolean isServersOwn() {
    return SERVERS_OWN.matcher(user).matches();
  }

  /** The name as an option takes it. */
  String typed() {
    return user + "@" + host;
  }

  /** Whether the operator has named it, as {@code user@host} with or without quotes. */
  boolean isAmong(Collection<String> names) {
    return names.stream()
        .filter(name -> name.contains("@"))
        .anyMatch(name -> name.equals(typed()) || parse(name.replaceAll("['`]", "")).equals(this));
  }

  @Override
  public int compareTo(AccountName other) {
    return toString().compareTo(other.toString());
  }

  @Override
  public String toString() {
    return Names.quote(user) + "@" + Names.quote(host);
  }
}
