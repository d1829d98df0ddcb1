package dev.lockstep.admin.accounts;

import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/**
 * How an account logs in. The hashes are in hexadecimal, empty if there is none, and must never
 * reach a message.
 *
 * @param retainedHash the earlier password that RETAIN CURRENT PASSWORD has kept
 * @param options the clauses of ALTER USER for TLS, limits, the password policy and the lock
 * @param attribute the account's comment and attributes, as JSON
 */
record Login(
    String plugin,
    String hash,
    String retainedHash,
    boolean expired,
    boolean locked,
    boolean multiFactor,
    String options,
    String attribute) {
  /** SHOW CREATE USER is not used, since it does not escape a certificate's subject. */
  private static final String QUERY =
      """
      SELECT User, Host, plugin, IFNULL(HEX(authentication_string), ''),
        IFNULL(HEX(User_attributes->>'$.additional_password'), ''),
        password_expired = 'Y', account_locked = 'Y',
        User_attributes->'$.multi_factor_authentication' IS NOT NULL,
        CONCAT('REQUIRE ',
          CASE ssl_type WHEN '' THEN 'NONE' WHEN 'ANY' THEN 'SSL' WHEN 'X509' THEN 'X509'
            ELSE CONCAT_WS(' AND ',
              IF(ssl_cipher = '', NULL, CONCAT('CIPHER ', QUOTE(CAST(ssl_cipher AS CHAR)))),
              IF(x509_issuer = '', NULL, CONCAT('ISSUER ', QUOTE(CAST(x509_issuer AS CHAR)))),
              IF(x509_subject = '', NULL, CONCAT('SUBJECT ', QUOTE(CAST(x509_subject AS CHAR)))))
          END,
          ' WITH MAX_QUERIES_PER_HOUR ', max_questions, ' MAX_UPDATES_PER_HOUR ', max_updates,
          ' MAX_CONNECTIONS_PER_HOUR ', max_connections,
          ' MAX_USER_CONNECTIONS ', max_user_connections,
          ' PASSWORD EXPIRE ', IF(password_lifetime = 0, 'NEVER',
            IFNULL(CONCAT('INTERVAL ', password_lifetime, ' DAY'), 'DEFAULT')),
          ' PASSWORD HISTORY ', IFNULL(Password_reuse_history, 'DEFAULT'),
          ' PASSWORD REUSE INTERVAL ', IFNULL(CONCAT(Password_reuse_time, ' DAY'), 'DEFAULT'),
          ' PASSWORD REQUIRE CURRENT',
          CASE Password_require_current WHEN 'Y' THEN '' WHEN 'N' THEN ' OPTIONAL' ELSE ' DEFAULT' END,
          ' /*!80019 FAILED_LOGIN_ATTEMPTS ',
          IFNULL(CAST(User_attributes->>'$.Password_locking.failed_login_attempts' AS SIGNED), 0),
          ' PASSWORD_LOCK_TIME ', REPLACE(IFNULL(
            CAST(User_attributes->>'$.Password_locking.password_lock_time_days' AS SIGNED), 0),
            '-1', 'UNBOUNDED'),
          ' */ ACCOUNT ', IF(account_locked = 'Y', 'LOCK', 'UNLOCK')),
        IFNULL(User_attributes->>'$.metadata', '')
      FROM mysql.user
      """;

  static Map<AccountName, Login> readAll(Connection connection) throws SQLException {
    Map<AccountName, Login> logins = new HashMap<>();
    Queries.list(
            connection,
            QUERY,
            row ->
                Map.entry(
                    AccountName.read(row, 1),
                    new Login(
                        row.getString(3),
                        row.getString(4),
                        row.getString(5),
                        row.getBoolean(6),
                        row.getBoolean(7),
                        row.getBoolean(8),
                        row.getString(9),
                        row.getString(10))))
        .forEach(login -> logins.put(login.getKey(), login.getValue()));
    return logins;
  }

  /** Nobody logs in by a role, so its plugin and its options do not matter. */
  boolean isRole() {
    return locked && hash.isEmpty();
  }

  /** Two salted hashes of one password differ, so false does not prove another password. */
  boolean hasPasswordOf(Login other) {
    return (isRole() && other.isRole())
        || (plugin.equals(other.plugin)
            && hash.equals(other.hash)
            && retainedHash.equals(other.retainedHash));
  }

  boolean hasOptionsOf(Login other) {
    return (isRole() && other.isRole())
        || (options.equals(other.options) && expired == other.expired);
  }

  @Override
  public String toString() {
    return plugin;
  }
}
