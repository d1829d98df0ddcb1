package dev.lockstep.admin.accounts;

import dev.lockstep.admin.check.Check;
import dev.lockstep.common.mysql.Queries;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The settings of one server that change what an application sees. Reading them needs no admin.
 *
 * @param variables the global variables
 * @param offsets the seconds by which the default time zone is ahead of UTC, in each week of the
 *     coming year
 */
public record ServerSettings(Map<String, String> variables, List<Integer> offsets) {
  private static final String TIME_ZONE = "time_zone";

  /** The name that stands for the tables {@code mysql.time_zone*}, which are no variable. */
  private static final String ZONE_TABLES = "time_zone_tables";

  /** Says of some variables whether the new side's value, the second, serves as well as the old. */
  private record Rule(BiPredicate<String, String> serves, String names) {}

  private static final List<Rule> RULES =
      List.of(
          new Rule(
              String::equals,
              """
              sql_mode transaction_isolation transaction_read_only autocommit completion_type
              character_set_server collation_server default_collation_for_utf8mb4
              explicit_defaults_for_timestamp auto_increment_increment auto_increment_offset
              div_precision_increment default_week_format lc_time_names block_encryption_mode
              sql_auto_is_null sql_select_limit foreign_key_checks default_storage_engine
              innodb_rollback_on_timeout init_connect mandatory_roles activate_all_roles_on_login
              lower_case_table_names innodb_ft_min_token_size innodb_ft_enable_stopword
              ft_min_word_len ngram_token_size
              """),
          new Rule(
              (old, next) -> new BigInteger(next).compareTo(new BigInteger(old)) >= 0,
              """
              max_allowed_packet max_connections max_prepared_stmt_count wait_timeout
              group_concat_max_len cte_max_recursion_depth max_sp_recursion_depth max_join_size
              innodb_lock_wait_timeout
              """),
          // For these limits, 0 stands for none.
          new Rule(
              (old, next) ->
                  next.equals("0")
                      || (!old.equals("0") && Long.parseLong(next) >= Long.parseLong(old)),
              "max_execution_time max_user_connections default_password_lifetime"),
          // These forbid something when they are on.
          new Rule(
              (old, next) -> old.equals("ON") || next.equals("OFF"),
              """
              sql_safe_updates sql_require_primary_key sql_generate_invisible_primary_key
              innodb_strict_mode require_secure_transport
              """),
          // These allow something when they are on.
          new Rule(
              (old, next) -> old.equals("OFF") || next.equals("ON"),
              "local_infile " + ZONE_TABLES));

  private static final Set<String> READ_AT_START =
      Set.of(
          "innodb_rollback_on_timeout",
          "innodb_ft_min_token_size",
          "ft_min_word_len",
          "ngram_token_size");

  /** {@code address} is the new side's, and {@code accepted} names the settings that may differ. */
  public static Check compare(
      Connection old, Connection next, String address, List<String> accepted) throws SQLException {
    LocalDate today = LocalDate.now(ZoneOffset.UTC);
    return read(old, today).against(read(next, today), address, accepted);
  }

  private static ServerSettings read(Connection connection, LocalDate today) throws SQLException {
    Map<String, String> variables = new HashMap<>();
    Queries.list(
            connection,
            "SHOW GLOBAL VARIABLES",
            row -> Map.entry(row.getString(1), String.valueOf(row.getString(2))))
        .forEach(variable -> variables.put(variable.getKey(), variable.getValue()));
    variables.put(
        ZONE_TABLES,
        Queries.string(connection, "SELECT CONVERT_TZ(NOW(), 'Europe/Paris', '+00:00')") == null
            ? "OFF"
            : "ON");
    String offsets =
        IntStream.rangeClosed(0, 52)
            .mapToObj(
                week ->
                    "TIMESTAMPDIFF(SECOND, '%1$s', CONVERT_TZ('%1$s', '+00:00', @@global.time_zone))"
                        .formatted(today.plusWeeks(week)))
            .collect(Collectors.joining(", "));
    String listed =
        String.valueOf(Queries.string(connection, "SELECT CONCAT_WS(',', " + offsets + ")"));
    return new ServerSettings(
        variables, Stream.of(listed.split(",")).map(Integer::valueOf).toList());
  }

  Check against(ServerSettings next, String address, List<String> accepted) {
    Check check = new Check("The new side's settings give the application the same results");
    List<String> names = accepted.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
    if (!offsets.equals(next.offsets) && !names.contains(TIME_ZONE)) {
      refuse(check, TIME_ZONE, zone(), next.zone(), address);
    }
    for (Rule rule : RULES) {
      for (String name : rule.names().strip().split("\\s+", -1)) {
        String before = variables.get(name);
        String after = next.variables.get(name);
        // Only a variable that both versions have can be compared.
        if (before != null
            && after != null
            && !rule.serves().test(before, after)
            && !names.contains(name)) {
          refuse(check, name, literal(before), literal(after), address);
        }
      }
    }
    return check;
  }

  private void refuse(Check check, String name, String before, String after, String address) {
    check.refuse(
        "%s is %s on the old side, and %s on the new. %s Or give --accept %s.",
        name, before, after, fix(name, address), name);
  }

  private String fix(String name, String address) {
    String value = variables.getOrDefault(name, "");
    if (name.equals(ZONE_TABLES)) {
      return "Load them on %s with mysql_tzinfo_to_sql, or CONVERT_TZ gives NULL."
          .formatted(address);
    } else if (name.equals("lower_case_table_names")) {
      return "It can only be chosen when a server is initialised.";
    } else if (READ_AT_START.contains(name)) {
      return "Run this on %s, and restart it: SET PERSIST_ONLY %s = %s;"
          .formatted(address, name, literal(value));
    } else if (name.equals(TIME_ZONE) && value.equals("SYSTEM")) {
      value =
          offsets.stream().distinct().count() == 1
              ? offset(offsets.get(0))
              : "<the old host's zone, such as Europe/Paris>";
    }
    return "Run this on %s: SET PERSIST %s = %s;".formatted(address, name, literal(value));
  }

  /** SYSTEM means another zone on another host, so the offsets are given too. */
  private String zone() {
    return "%s (UTC%s)"
        .formatted(
            literal(variables.getOrDefault(TIME_ZONE, "")),
            offsets.stream()
                .distinct()
                .map(ServerSettings::offset)
                .collect(Collectors.joining(" and ")));
  }

  private static String offset(int seconds) {
    return seconds == 0 ? "+00:00" : ZoneOffset.ofTotalSeconds(seconds).getId();
  }

  private static String literal(String value) {
    return value.matches("\\d+|ON|OFF")
        ? value
        : "'" + value.replace("\\", "\\\\").replace("'", "''") + "'";
  }
}
