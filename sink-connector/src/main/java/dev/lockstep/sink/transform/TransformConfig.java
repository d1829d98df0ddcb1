package dev.lockstep.sink.transform;

import dev.lockstep.common.config.Settings;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;

/** The settings of {@link TableRows}. */
final class TransformConfig extends AbstractConfig {
  static final String TOPIC_PATTERN = "topic.pattern";
  static final String FORMAT = "format";
  static final String DELETES = "deletes";
  static final String KEY_CHANGES = "key.changes";
  static final String TEMPORALS = "temporal.types";
  static final String INVALID_VALUES = "invalid.values";
  static final String LARGE_ROWS = "large.rows";

  enum Deletes {
    RECORD,
    TOMBSTONE,
    DROP
  }

  private final TableFilter scope;

  TransformConfig(Map<String, ?> settings) {
    super(definition(), settings, false);
    scope =
        new TableFilter(
            List.of(), getList(Settings.TABLE_INCLUDE), getList(Settings.TABLE_EXCLUDE));
  }

  static ConfigDef definition() {
    ConfigDef keys =
        new ConfigDef()
            .define(
                TOPIC_PATTERN,
                ConfigDef.Type.STRING,
                "${topic}.${database}.${table}",
                TopicNames::check,
                Importance.HIGH,
                "The topic name that a row gets, from `${topic}`, `${database}` and `${table}`.")
            .define(
                Settings.TABLE_INCLUDE,
                ConfigDef.Type.LIST,
                "",
                TableFilter.PATTERNS,
                Importance.MEDIUM,
                "Patterns on `db.table`. If there are any, rows of other tables are dropped.")
            .define(
                Settings.TABLE_EXCLUDE,
                ConfigDef.Type.LIST,
                "",
                TableFilter.PATTERNS,
                Importance.MEDIUM,
                "Patterns on `db.table`, whose rows are dropped.");
    choice(
        keys,
        FORMAT,
        "`envelope`: before, after, source and op. `flat`: the row alone.",
        "envelope",
        "flat");
    choice(
        keys,
        DELETES,
        "`record`: an envelope with op `d`, or a flat row with `__deleted`. `tombstone`: the key"
            + " with a null value. `drop`: nothing. `auto`: `record` for envelopes, `tombstone` for"
            + " flat rows.",
        "auto",
        "record",
        "tombstone",
        "drop");
    choice(
        keys,
        KEY_CHANGES,
        "For an update of a row's key. `pass` gives the row under its new key, with the old in the"
            + " header `lockstep.old.key`; nothing deletes the old one.",
        "fail",
        "pass");
    choice(
        keys,
        TEMPORALS,
        "`connect`: Connect's Date, Time and Timestamp. `text`: as MySQL prints them, zero dates"
            + " too.",
        "connect",
        "text");
    choice(
        keys,
        INVALID_VALUES,
        "For a value that its Connect type cannot hold, such as a zero date. In a key it always"
            + " fails.",
        "fail",
        "null");
    choice(
        keys,
        LARGE_ROWS,
        "For a row that came in fragments. `skip` logs a warning and goes on without it.",
        "fail",
        "skip");
    return keys;
  }

  /** The first is the default. */
  private static void choice(ConfigDef keys, String key, String documentation, String... choices) {
    keys.define(
        key,
        ConfigDef.Type.STRING,
        choices[0],
        ConfigDef.CaseInsensitiveValidString.in(choices),
        Importance.MEDIUM,
        documentation);
  }

  boolean takes(TableId table) {
    return scope.matches(table);
  }

  String topicPattern() {
    return getString(TOPIC_PATTERN);
  }

  boolean isFlat() {
    return is(FORMAT, "flat");
  }

  Deletes deletes() {
    if (is(DELETES, "auto")) {
      return isFlat() ? Deletes.TOMBSTONE : Deletes.RECORD;
    }
    return Deletes.valueOf(getString(DELETES).toUpperCase(Locale.ROOT));
  }

  boolean passesKeyChanges() {
    return is(KEY_CHANGES, "pass");
  }

  boolean temporalsAsText() {
    return is(TEMPORALS, "text");
  }

  boolean nullsInvalidValues() {
    return is(INVALID_VALUES, "null");
  }

  boolean skipsLargeRows() {
    return is(LARGE_ROWS, "skip");
  }

  private boolean is(String key, String choice) {
    return choice.equalsIgnoreCase(getString(key));
  }
}
