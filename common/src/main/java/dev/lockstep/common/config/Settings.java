package dev.lockstep.common.config;

import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableFilter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;

/**
 * The config keys that the source and the sink share, and helpers that read values as people type
 * them.
 */
public final class Settings {
  public static final String RETRY_TIMEOUT = "retry.timeout.ms";
  public static final String MAX_CONNECTIONS = "max.connections";
  public static final int MIN_CONNECTIONS = 3;
  public static final String BUSY_THREADS = "busy.threads.running";
  public static final String FORCE = "force";
  public static final String TABLE_INCLUDE = "table.include.list";
  public static final String TABLE_EXCLUDE = "table.exclude.list";
  public static final String COLUMN_EXCLUDE = "column.exclude.list";
  public static final String COLUMN_INCLUDE = "column.include.list";
  public static final String ROW_FILTER = "row.filter";
  public static final String TABLE_RENAME = "table.rename";
  public static final String APPLY_DELAY = "apply.delay.ms";

  /** Marks the sink of a former primary, which must not run before that server is fenced. */
  public static final String REJOIN_PENDING = "rejoin.pending";

  /** Appended to a refusal that {@code force} would have overcome, had it not been used already. */
  public static final String FORCE_SPENT =
      "force=true was already set at an earlier start, and counts only once. To use it now, start"
          + " the task with force=false, then set force=true.";

  private Settings() {}

  /** Adds the keys that mean the same on both connectors. */
  public static ConfigDef define(ConfigDef definition) {
    return KafkaAccess.define(Endpoint.define(definition))
        .define(
            TABLE_INCLUDE,
            ConfigDef.Type.LIST,
            "",
            TableFilter.PATTERNS,
            Importance.MEDIUM,
            "Regular expressions, each matched against the whole `db.table` as the source names it."
                + " Empty takes every table.")
        .define(
            TABLE_EXCLUDE,
            ConfigDef.Type.LIST,
            "",
            TableFilter.PATTERNS,
            Importance.MEDIUM,
            "Patterns of tables to leave out, even if they are included.")
        .define(
            COLUMN_EXCLUDE,
            ConfigDef.Type.LIST,
            "",
            TableFilter.PATTERNS,
            Importance.MEDIUM,
            "Regular expressions for `db.table.column`, by the source's names and in any letter"
                + " case. A source keeps those [columns](../guide/shape.md#columns) out of Kafka,"
                + " and a sink off its target.")
        .define(
            COLUMN_INCLUDE,
            ConfigDef.Type.LIST,
            "",
            TableFilter.PATTERNS,
            Importance.MEDIUM,
            "Patterns of the same form. Of each table that they name, only the columns that they"
                + " match are taken. Other tables keep all of theirs.")
        .define(
            RETRY_TIMEOUT,
            ConfigDef.Type.LONG,
            -1L,
            ConfigDef.Range.atLeast(-1),
            Importance.LOW,
            "How long the task waits out a transient error, such as a lost connection, a read-only"
                + " target or a deadlock, before it fails. With -1 it never gives up.")
        .define(
            MAX_CONNECTIONS,
            ConfigDef.Type.INT,
            8,
            ConfigDef.Range.atLeast(MIN_CONNECTIONS),
            Importance.LOW,
            "The most connections that the task has open to MySQL, and at least 3. It uses fewer"
                + " when it is idle, or when the server has none free.")
        .define(
            BUSY_THREADS,
            ConfigDef.Type.INT,
            64,
            ConfigDef.Range.atLeast(1),
            Importance.LOW,
            "While the server's `Threads_running` is above this, a source waits up to 10 s before"
                + " each range of a copy or checksum, and a sink copies on one connection.");
  }

  /** The two column lists of a config that has {@linkplain #define these keys}. */
  public static ColumnFilter columns(AbstractConfig config) {
    return new ColumnFilter(config.getList(COLUMN_EXCLUDE), config.getList(COLUMN_INCLUDE));
  }

  /** The entries without surrounding spaces, empty ones and repeats. */
  public static List<String> entries(List<String> typed) {
    return typed.stream().map(String::strip).filter(entry -> !entry.isEmpty()).distinct().toList();
  }

  public static <E extends Enum<E>> ConfigDef.Validator choice(Class<E> type) {
    return ConfigDef.CaseInsensitiveValidString.in(
        Stream.of(type.getEnumConstants())
            .map(value -> value.name().toLowerCase(Locale.ROOT))
            .toArray(String[]::new));
  }

  public static <E extends Enum<E>> E chosen(Class<E> type, String typed) {
    return Enum.valueOf(type, typed.toUpperCase(Locale.ROOT));
  }

  /** A key of Connect's own, stripped and in lower case; "" if it is not set. */
  public static String connectSetting(AbstractConfig config, String key) {
    return Objects.toString(config.originals().get(key), "").strip().toLowerCase(Locale.ROOT);
  }

  public static String version() {
    return Objects.toString(Settings.class.getPackage().getImplementationVersion(), "unknown");
  }
}
