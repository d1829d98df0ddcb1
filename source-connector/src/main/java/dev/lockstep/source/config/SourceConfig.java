package dev.lockstep.source.config;

import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.source.topic.StreamTopics;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The source connector's settings. */
public final class SourceConfig extends AbstractConfig {
  static final String TOPIC = "topic";
  public static final String DATABASES = "database.include.list";
  private static final String CHECKSUM_INTERVAL = "checksum.interval.ms";
  private static final String COPY_RATE = "copy.rows.per.second";
  private static final String CHECKSUM_RATE = "checksum.rows.per.second";
  private static final String ROWS_PER_RECORD = "rows.per.record";

  private static final String MAX_HOLD = "hold.max.ms";
  private static final String XA_REFUSE = "xa.refuse";

  private static final String FIRST_COPY = "first.copy";
  public static final String START_POSITION = "start.position";

  private enum FirstCopy {
    ALWAYS,
    ON_REQUEST
  }

  private enum XaRefusal {
    ALL,
    CAPTURED
  }

  public SourceConfig(Map<String, String> settings) {
    super(definition(), settings, false);
  }

  public static ConfigDef definition() {
    return Settings.define(Predecessor.define(new ConfigDef()))
        .define(
            TOPIC,
            ConfigDef.Type.STRING,
            ConfigDef.NO_DEFAULT_VALUE,
            ConfigDef.LambdaValidator.with(SourceConfig::requireTopicName, () -> "a topic name"),
            Importance.HIGH,
            "The topic to write to. It is created if it is missing, with `<topic>.requests`, as"
                + " `topic.creation.*` says. Only its partition 0 is used, and only one connector"
                + " may write to it.")
        .define(
            DATABASES,
            ConfigDef.Type.LIST,
            ConfigDef.NO_DEFAULT_VALUE,
            Importance.HIGH,
            "The databases to replicate, by name or by a wildcard such as `tenant_*` or `*`. A"
                + " wildcard takes later databases too, but never MySQL's own or a state database.")
        .define(
            CHECKSUM_INTERVAL,
            ConfigDef.Type.LONG,
            3_600_000L,
            ConfigDef.Range.atLeast(0),
            Importance.MEDIUM,
            "The pause between checksum passes. The first follows the copy. 0 turns them off.")
        .define(
            Settings.FORCE,
            ConfigDef.Type.BOOLEAN,
            false,
            Importance.MEDIUM,
            "If the stored offset cannot be resumed, begin a new stream. It [counts for one"
                + " start](refusals.md#force).")
        .define(
            FIRST_COPY,
            ConfigDef.Type.STRING,
            "always",
            Settings.choice(FirstCopy.class),
            Importance.MEDIUM,
            "With `always`, a new stream begins with a copy of every table. With `on_request`, the"
                + " source copies only what a sink asks for, and a sink that already has the tables"
                + " reconciles them.")
        .define(
            START_POSITION,
            ConfigDef.Type.STRING,
            "",
            ConfigDef.LambdaValidator.with(
                (key, value) -> position(String.valueOf(value)),
                () -> "a GTID set, or file:offset"),
            Importance.LOW,
            "Where a connector without a stored offset begins, such as a backup's position. By"
                + " default, at the binlog's end.")
        .define(
            COPY_RATE,
            ConfigDef.Type.INT,
            0,
            ConfigDef.Range.atLeast(0),
            Importance.LOW,
            "The most rows to read in a second for copies. 0 is no limit.")
        .define(
            CHECKSUM_RATE,
            ConfigDef.Type.INT,
            0,
            ConfigDef.Range.atLeast(0),
            Importance.LOW,
            "The most rows to read in a second for checksums. 0 is no limit.")
        .define(
            ROWS_PER_RECORD,
            ConfigDef.Type.INT,
            5000,
            ConfigDef.Range.atLeast(1),
            Importance.LOW,
            "The most rows to pack into one record. Copied rows are packed, and so are changes"
                + " while more than 2,000 come in a second, or 100 of the backlog that the source"
                + " finds at its start.")
        .define(
            XA_REFUSE,
            ConfigDef.Type.STRING,
            "all",
            Settings.choice(XaRefusal.class),
            Importance.LOW,
            "Which XA transactions stop the task: `all`, or with `captured` only those that may"
                + " change a captured table.")
        .define(
            MAX_HOLD,
            ConfigDef.Type.LONG,
            300_000L,
            ConfigDef.Range.atLeast(1),
            Importance.LOW,
            "How long the source may hold up the stream to read a table in one piece, as it must"
                + " for a table without a key. After that it gives up, and the table stays uncopied"
                + " or unverified.");
  }

  public Optional<Predecessor> predecessor() {
    return Predecessor.in(originalsStrings());
  }

  private static void requireTopicName(String key, @Nullable Object value) {
    if (!(value instanceof String name) || !name.matches("[A-Za-z0-9._-]{1,240}")) {
      throw new ConfigException(
          key, value, "Give one topic name, of letters, digits, '.', '_' and '-'.");
    }
  }

  private static @Nullable Position position(String typed) {
    try {
      return typed.isBlank() ? null : Position.parse(typed.replace("\\n", "").strip());
    } catch (IllegalArgumentException e) {
      throw new ConfigException(
          START_POSITION,
          typed,
          "Give a GTID set, or a binlog file and offset such as binlog.000007:157.");
    }
  }

  public @Nullable Position startPosition() {
    return position(getString(START_POSITION));
  }

  public boolean copiesOnRequest() {
    return Settings.chosen(FirstCopy.class, getString(FIRST_COPY)) == FirstCopy.ON_REQUEST;
  }

  public String name() {
    return Objects.toString(originals().get("name"), topic());
  }

  public String topic() {
    return getString(TOPIC);
  }

  /** The scope as typed. Its wildcards pass over no state database until they are resolved. */
  public TableFilter scope() {
    return new TableFilter(
        DatabaseList.of(Settings.entries(getList(DATABASES))),
        getList(Settings.TABLE_INCLUDE),
        getList(Settings.TABLE_EXCLUDE),
        Settings.columns(this));
  }

  /** Whether Connect's exactly-once mode keeps a Kafka transaction open for a set time. */
  public boolean commitsByInterval() {
    return Settings.connectSetting(this, "transaction.boundary").equals("interval");
  }

  public StreamTopics topics(KafkaAccess kafka) {
    return new StreamTopics(kafka, originalsStrings(), topic());
  }

  public boolean force() {
    return getBoolean(Settings.FORCE);
  }

  public int maxConnections() {
    return getInt(Settings.MAX_CONNECTIONS);
  }

  /** A negative timeout means that retries never end. */
  public Duration retryTimeout() {
    return Duration.ofMillis(getLong(Settings.RETRY_TIMEOUT));
  }

  public long checksumIntervalMillis() {
    return getLong(CHECKSUM_INTERVAL);
  }

  public boolean passesUncapturedXa() {
    return Settings.chosen(XaRefusal.class, getString(XA_REFUSE)) == XaRefusal.CAPTURED;
  }

  public int rowsPerRecord() {
    return getInt(ROWS_PER_RECORD);
  }

  /** A rate of 0 is no limit. */
  public int rowsPerSecond(boolean copy) {
    return getInt(copy ? COPY_RATE : CHECKSUM_RATE);
  }

  public int busyThreads() {
    return getInt(Settings.BUSY_THREADS);
  }

  public Duration maxHold() {
    return Duration.ofMillis(getLong(MAX_HOLD));
  }
}
