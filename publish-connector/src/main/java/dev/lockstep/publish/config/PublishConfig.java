package dev.lockstep.publish.config;

import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;

/** The publisher's keys. Where Debezium has a key for the same thing, this has its name. */
public final class PublishConfig extends AbstractConfig {
  public static final String HISTORY_SUFFIX = ".publishers";
  public static final String TOPIC = "topic";
  public static final String INEXACT_VALUES = "inexact.values";
  public static final String FAILURE_MODE = "event.processing.failure.handling.mode";
  public static final String DECIMAL_MODE = "decimal.handling.mode";
  public static final String TIME_MODE = "time.precision.mode";
  public static final String UNSIGNED_MODE = "bigint.unsigned.handling.mode";
  public static final String INPUT = "input.";
  public static final String REGISTRY = INPUT + "schema.registry.url";
  private static final String PREFIX = "topic.prefix";
  private static final String BINARY_MODE = "binary.handling.mode";
  private static final String SNAPSHOT_MODE = "snapshot.mode";
  private static final String START = "start.from";
  private static final String TOMBSTONES = "tombstones.on.delete";
  private static final String SKIPPED = "skipped.operations";
  private static final String TRANSACTIONS = "provide.transaction.metadata";
  private static final String TRANSACTION_TOPIC = "topic.transaction";
  private static final String HEARTBEAT_INTERVAL = "heartbeat.interval.ms";
  private static final String HEARTBEAT_PREFIX = "topic.heartbeat.prefix";
  private static final String SCHEMA_NAMES = "schema.name.adjustment.mode";
  private static final String FIELD_NAMES = "field.name.adjustment.mode";
  private static final String GAP_WAIT = "gap.wait.ms";

  /** Debezium's keys for what the publisher cannot give. */
  private static final List<String> UNSUPPORTED =
      List.of(
          "include.schema.changes",
          "include.query",
          "column.propagate.source.type",
          "datatype.propagate.source.type");

  private static final ConfigDef.Validator TOPIC_NAME =
      ConfigDef.LambdaValidator.with(
          (key, value) -> {
            if (!(value instanceof String name) || !name.matches("[A-Za-z0-9._-]{1,200}")) {
              throw new ConfigException(
                  key, value, "Use up to 200 letters, digits, '.', '_' and '-'.");
            }
          },
          () -> "a topic's name");

  private static final ConfigDef.Validator OPERATIONS =
      ConfigDef.LambdaValidator.with(
          (key, value) -> {
            if (value instanceof List<?> list
                && !list.stream().allMatch(op -> op.toString().matches("(?i)[cudt]?|none"))) {
              throw new ConfigException(key, value, "List any of c, u, d and t, or give none.");
            }
          },
          () -> "c, u, d, t or none");

  private enum SnapshotMode {
    INITIAL,
    NO_DATA
  }

  private enum Start {
    EARLIEST,
    LATEST
  }

  private enum Inexact {
    FAIL,
    CONVERT
  }

  private enum FailureMode {
    FAIL,
    WARN
  }

  public PublishConfig(Map<String, String> settings) {
    super(definition(), settings, false);
  }

  public static ConfigDef definition() {
    ConfigDef keys =
        new ConfigDef()
            .define(
                TOPIC,
                ConfigDef.Type.STRING,
                ConfigDef.NO_DEFAULT_VALUE,
                TOPIC_NAME,
                Importance.HIGH,
                "The stream to read: the source's `topic`.")
            .define(
                PREFIX,
                ConfigDef.Type.STRING,
                ConfigDef.NO_DEFAULT_VALUE,
                TOPIC_NAME,
                Importance.HIGH,
                "A table's events go to `<prefix>.<database>.<table>`.");
    KafkaAccess.define(keys)
        .define(
            REGISTRY,
            ConfigDef.Type.STRING,
            "",
            Importance.MEDIUM,
            "The registry of a stream in Avro. Every `input.*` key goes to the [Avro"
                + " converter](avro.md) without its prefix.");
    lists(keys, "database", "a database's name", "Empty takes every database.");
    lists(keys, "table", "`db.table`", "Empty takes every table.");
    lists(
        keys,
        "column",
        "`db.table.column`",
        "Of the tables that it names, only these [columns](../guide/publish.md#choosing-columns)"
            + " are published.");
    choice(
        keys,
        SNAPSHOT_MODE,
        SnapshotMode.INITIAL,
        "Whether a table's rows are published before its changes.");
    choice(
        keys, START, Start.EARLIEST, "Where in the stream a publisher without an offset begins.");
    choice(keys, DECIMAL_MODE, ValueModes.DEFAULT.decimals(), "How `DECIMAL` is represented.");
    choice(
        keys,
        TIME_MODE,
        ValueModes.DEFAULT.times(),
        "How `DATE`, `TIME` and `DATETIME` are represented.");
    choice(
        keys,
        UNSIGNED_MODE,
        ValueModes.DEFAULT.unsignedBigints(),
        "How `BIGINT UNSIGNED` is represented.");
    choice(keys, BINARY_MODE, ValueModes.DEFAULT.binaries(), "How binary strings are represented.");
    choice(
        keys,
        INEXACT_VALUES,
        Inexact.FAIL,
        "What happens to a value that its field [cannot hold](debezium.md#values).");
    choice(
        keys,
        FAILURE_MODE,
        FailureMode.FAIL,
        "What happens when changes of a table are [missing](../guide/publish.md#stops); `warn`"
            + " publishes the table's rows again.");
    choice(keys, SCHEMA_NAMES, NameAdjustment.NONE, "How schemas' names are made legal in Avro.");
    choice(keys, FIELD_NAMES, NameAdjustment.NONE, "How fields' names are made legal in Avro.");
    return keys.define(
            TOMBSTONES,
            ConfigDef.Type.BOOLEAN,
            true,
            Importance.MEDIUM,
            "Whether a tombstone follows each delete.")
        .define(
            SKIPPED,
            ConfigDef.Type.LIST,
            "t",
            OPERATIONS,
            Importance.MEDIUM,
            "The operations to leave out: any of `c`, `u`, `d` and `t` (truncate), or `none`.")
        .define(
            TRANSACTIONS,
            ConfigDef.Type.BOOLEAN,
            false,
            Importance.MEDIUM,
            "Whether events name their transaction, and its `BEGIN` and `END` are published.")
        .define(
            TRANSACTION_TOPIC,
            ConfigDef.Type.STRING,
            "transaction",
            TOPIC_NAME,
            Importance.LOW,
            "`BEGIN` and `END` go to `<prefix>.<this>`.")
        .define(
            HEARTBEAT_INTERVAL,
            ConfigDef.Type.LONG,
            10_000L,
            ConfigDef.Range.atLeast(0),
            Importance.LOW,
            "How often a heartbeat is published. It carries the offset while the tables are quiet;"
                + " with 0 there is none, and the stream's retention may overtake the offset.")
        .define(
            HEARTBEAT_PREFIX,
            ConfigDef.Type.STRING,
            "__debezium-heartbeat",
            TOPIC_NAME,
            Importance.LOW,
            "Heartbeats go to `<this>.<prefix>`.")
        .define(
            GAP_WAIT,
            ConfigDef.Type.LONG,
            60_000L,
            ConfigDef.Range.atLeast(0),
            Importance.LOW,
            "How long to wait for a restart of the source to cover missing records before the task"
                + " fails.");
  }

  private static void lists(ConfigDef keys, String kind, String name, String included) {
    keys.define(
            kind + ".include.list",
            ConfigDef.Type.LIST,
            "",
            TableFilter.PATTERNS,
            Importance.MEDIUM,
            "Regular expressions for the whole of %s, in any letter case. %s"
                .formatted(name, included))
        .define(
            kind + ".exclude.list",
            ConfigDef.Type.LIST,
            "",
            TableFilter.PATTERNS,
            Importance.MEDIUM,
            "Patterns of %ss to leave out, even if they are included.".formatted(kind));
  }

  private static <E extends Enum<E>> void choice(
      ConfigDef keys, String key, E usual, String meaning) {
    List<String> choices =
        Stream.of(usual.getDeclaringClass().getEnumConstants())
            .map(PublishConfig::spelled)
            .toList();
    keys.define(
        key,
        ConfigDef.Type.STRING,
        spelled(usual),
        ConfigDef.CaseInsensitiveValidString.in(choices.toArray(String[]::new)),
        Importance.MEDIUM,
        meaning + " One of `" + String.join("`, `", choices) + "`.");
  }

  /** Debezium spells its binary modes, and no others, with hyphens. */
  private static String spelled(Enum<?> choice) {
    String name = choice.name().toLowerCase(Locale.ROOT);
    return choice instanceof ValueModes.Binaries ? name.replace('_', '-') : name;
  }

  private <E extends Enum<E>> E chosen(Class<E> type, String key) {
    return Settings.chosen(type, getString(key).replace('-', '_'));
  }

  public String name() {
    return Objects.toString(originals().get("name"), "publisher");
  }

  public String topic() {
    return getString(TOPIC);
  }

  public String prefix() {
    return getString(PREFIX);
  }

  public String historyTopic() {
    return topic() + HISTORY_SUFFIX;
  }

  public String transactionTopic() {
    return prefix() + '.' + getString(TRANSACTION_TOPIC);
  }

  public String heartbeatTopic() {
    return getString(HEARTBEAT_PREFIX) + '.' + prefix();
  }

  public long heartbeatIntervalMillis() {
    return getLong(HEARTBEAT_INTERVAL);
  }

  public long gapWaitMillis() {
    return getLong(GAP_WAIT);
  }

  public TableLists tables() {
    return new TableLists(
        entries("database.include.list"),
        entries("database.exclude.list"),
        entries(Settings.TABLE_INCLUDE),
        entries(Settings.TABLE_EXCLUDE));
  }

  public Shape shape() {
    return new Shape(
        new ColumnFilter(entries(Settings.COLUMN_EXCLUDE), entries(Settings.COLUMN_INCLUDE)),
        List.of());
  }

  private List<String> entries(String key) {
    return Settings.entries(getList(key));
  }

  public boolean copies() {
    return chosen(SnapshotMode.class, SNAPSHOT_MODE) == SnapshotMode.INITIAL;
  }

  public boolean startsAtEnd() {
    return chosen(Start.class, START) == Start.LATEST;
  }

  public ValueModes valueModes() {
    return new ValueModes(
        chosen(ValueModes.Decimals.class, DECIMAL_MODE),
        chosen(ValueModes.Times.class, TIME_MODE),
        chosen(ValueModes.UnsignedBigints.class, UNSIGNED_MODE),
        chosen(ValueModes.Binaries.class, BINARY_MODE));
  }

  public boolean convertsInexactValues() {
    return chosen(Inexact.class, INEXACT_VALUES) == Inexact.CONVERT;
  }

  public boolean failsOnMissingChanges() {
    return chosen(FailureMode.class, FAILURE_MODE) == FailureMode.FAIL;
  }

  public NameAdjustment schemaNames() {
    return chosen(NameAdjustment.class, SCHEMA_NAMES);
  }

  public NameAdjustment fieldNames() {
    return chosen(NameAdjustment.class, FIELD_NAMES);
  }

  public boolean tombstones() {
    return getBoolean(TOMBSTONES);
  }

  public Set<String> skippedOperations() {
    return getList(SKIPPED).stream()
        .map(op -> op.toLowerCase(Locale.ROOT))
        .collect(Collectors.toUnmodifiableSet());
  }

  public boolean transactionMetadata() {
    return getBoolean(TRANSACTIONS);
  }

  /** What is wrong although each value is well formed. */
  public List<Problem> mistakes() {
    List<Problem> problems = new ArrayList<>();
    if (Settings.connectSetting(this, "errors.tolerance").equals("all")) {
      problems.add(
          new Problem(
              "errors.tolerance",
              "With errors.tolerance=all, Connect drops an event that it cannot convert or send,"
                  + " and nothing notices. Set it to none."));
    }
    for (String key : UNSUPPORTED) {
      if (!Settings.connectSetting(this, key).matches("|false")) {
        problems.add(
            new Problem(
                key,
                "The publisher cannot give what %s asks for. Check that no consumer needs it, and remove the key."
                    .formatted(key)));
      }
    }
    return problems;
  }
}
