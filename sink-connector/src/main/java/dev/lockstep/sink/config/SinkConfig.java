package dev.lockstep.sink.config;

import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableFilter;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/** The sink connector's settings. */
public final class SinkConfig extends AbstractConfig {
  static final String RENAME = "database.rename";
  static final String STATE_DATABASE = SinkIdentity.DATABASE_KEY;
  private static final String ON_MISMATCH = "checksum.on.mismatch";
  private static final String DDL_APPROVAL = "ddl.approval";
  private static final String DDL_APPROVED = "ddl.approved";
  private static final String STOP_GTID = "stop.before.gtid";
  private static final String STOP_TIME = "stop.before.time";
  private static final String STOP_OFFSET = "stop.before.offset";
  private static final String DEFER_INDEXES = "copy.defer.indexes";
  private static final String GAP_WAIT = "gap.wait.ms";
  private static final String ALLOW_UNENCRYPTED = "allow.unencrypted";

  private static final String EXISTING_TABLES = "existing.tables";

  public static final String DISPLACED_MAX_BYTES = "displaced.max.bytes";
  public static final String DISPLACED_RETENTION = "displaced.retention.ms";

  private enum ExistingTables {
    REFUSE,
    ADOPT,
    REJOIN
  }

  private final TableSelection selection;

  public SinkConfig(Map<String, String> settings) {
    super(definition(), settings, false);
    selection =
        new TableSelection(
            new TableFilter(
                List.of(), getList(Settings.TABLE_INCLUDE), getList(Settings.TABLE_EXCLUDE)),
            RenameRules.parse(getList(RENAME), getList(Settings.TABLE_RENAME)),
            Shape.parse(Settings.columns(this), getString(Settings.ROW_FILTER)));
  }

  public static ConfigDef definition() {
    return Settings.define(new ConfigDef())
        .defineInternal(Settings.REJOIN_PENDING, ConfigDef.Type.BOOLEAN, false, Importance.LOW)
        .define(
            RENAME,
            ConfigDef.Type.LIST,
            "",
            parsedBy(value -> RenameRules.parse(strings(value), List.of()), "source:target pairs"),
            Importance.MEDIUM,
            "Databases to write under another name, such as `shop:shop_copy`. Put a source database"
                + " whose name has a dot in backticks.")
        .define(
            Settings.TABLE_RENAME,
            ConfigDef.Type.LIST,
            "",
            parsedBy(
                value -> RenameRules.parse(List.of(), strings(value)), "db.table:db.table pairs"),
            Importance.MEDIUM,
            "Tables to write under [another name](../guide/shape.md#names), such as"
                + " `shop.users:crm.people`. It wins over `database.rename`.")
        .define(
            Settings.ROW_FILTER,
            ConfigDef.Type.STRING,
            "",
            ConfigDef.LambdaValidator.with(
                (key, value) -> Shape.parse(ColumnFilter.NONE, String.valueOf(value)),
                () -> "db.table: predicate; ..."),
            Importance.MEDIUM,
            "The [rows](../guide/shape.md#rows) to keep of some tables, such as `shop.orders:"
                + " tenant_id IN (1, 2); shop.users: region = 'EU'`. With `shop.*`, a predicate"
                + " holds for every table that has its columns.")
        .define(
            Settings.APPLY_DELAY,
            ConfigDef.Type.LONG,
            0L,
            ConfigDef.Range.between(0, Duration.ofDays(365).toMillis()),
            Importance.MEDIUM,
            "How far the target [stays behind](../guide/shape.md#delay) the source's commits.")
        .define(
            ON_MISMATCH,
            ConfigDef.Type.STRING,
            "repair",
            Settings.choice(OnMismatch.class),
            Importance.MEDIUM,
            "When a range differs from the source, `repair` replaces the rows that differ, `fail`"
                + " stops the task and `report` only marks the table.")
        .define(
            EXISTING_TABLES,
            ConfigDef.Type.STRING,
            "refuse",
            Settings.choice(ExistingTables.class),
            Importance.MEDIUM,
            "What to do with a target table that has rows which this sink did not write: `refuse`"
                + " to start, or `adopt` the table and replace the rows that differ from the"
                + " source's. `lockstep follow` sets `rejoin`, which adopts a table that had all of"
                + " the source's rows when the stream began, and saves just what it has committed"
                + " beyond those. It also alters a table that differs, if that loses no column."
                + " Once the sink has its tables, `rejoin` refuses as `refuse` does.")
        .define(
            Settings.FORCE,
            ConfigDef.Type.BOOLEAN,
            false,
            Importance.MEDIUM,
            "If the sink cannot start or resume, drop its tables and copy them again. It [counts"
                + " for one start](refusals.md#force).")
        .define(
            DISPLACED_MAX_BYTES,
            ConfigDef.Type.LONG,
            1L << 30,
            ConfigDef.Range.atLeast(0),
            Importance.LOW,
            "The room for this sink's [displaced rows](states.md#displaced-rows). If a"
                + " table's rows do not fit, they stay in the table and it is `diverged`.")
        .define(
            DISPLACED_RETENTION,
            ConfigDef.Type.LONG,
            Duration.ofDays(30).toMillis(),
            ConfigDef.Range.atLeast(-1),
            Importance.LOW,
            "How long a displaced row stays saved. -1 keeps it until you delete it.")
        .define(
            DEFER_INDEXES,
            ConfigDef.Type.BOOLEAN,
            null,
            Importance.LOW,
            "Whether to create tables without their non-unique indexes, and build those when the"
                + " rows are copied. If it is not set, each table's size and indexes decide.")
        .define(
            STATE_DATABASE,
            ConfigDef.Type.STRING,
            SinkIdentity.DEFAULT_DATABASE,
            parsedBy(SinkConfig::requireDatabaseName, "a name of 1 to 64 characters"),
            Importance.LOW,
            "The database on the target for the checkpoint and `table_status`.")
        .define(
            DDL_APPROVAL,
            ConfigDef.Type.STRING,
            "none",
            Settings.choice(DdlApproval.Scope.class),
            Importance.LOW,
            "Which DDL stops the task until it is listed in `ddl.approved`: `none`, `destructive`"
                + " or `all`.")
        .define(
            DDL_APPROVED,
            ConfigDef.Type.LIST,
            "",
            Importance.LOW,
            "The DDL that may run, as the stop's message names it.")
        .define(
            STOP_GTID,
            ConfigDef.Type.STRING,
            "",
            parsedBy(value -> transaction(String.valueOf(value)), "one GTID, or file:offset"),
            Importance.LOW,
            "Stop before this transaction: its GTID or, where GTIDs are off, its id as `lockstep"
                + " tail` shows it.")
        .define(
            STOP_TIME,
            ConfigDef.Type.STRING,
            "",
            parsedBy(value -> time(String.valueOf(value)), "such as 2030-01-31T09:30:00Z"),
            Importance.LOW,
            "Stop before the first transaction committed at or after this time, which must name its"
                + " offset from UTC.")
        .define(
            STOP_OFFSET,
            ConfigDef.Type.LONG,
            -1L,
            ConfigDef.Range.atLeast(-1),
            Importance.LOW,
            "Stop before the transaction that holds this Kafka offset. -1 is no stop.")
        .define(
            GAP_WAIT,
            ConfigDef.Type.LONG,
            60_000L,
            ConfigDef.Range.atLeast(0),
            Importance.LOW,
            "How long to wait for a restart of the source to cover missing records before the task"
                + " fails.")
        .define(
            ALLOW_UNENCRYPTED,
            ConfigDef.Type.BOOLEAN,
            false,
            Importance.LOW,
            "Create a table without encryption where the source's is encrypted and the target"
                + " cannot encrypt it. With `false` the task stops instead.");
  }

  private static ConfigDef.Validator parsedBy(Consumer<Object> parser, String expected) {
    return ConfigDef.LambdaValidator.with(
        (key, value) -> {
          try {
            parser.accept(value);
          } catch (IllegalArgumentException | DateTimeParseException e) {
            throw new ConfigException(key, value, "Expected: " + expected + ".");
          }
        },
        () -> expected);
  }

  private static void requireDatabaseName(Object typed) {
    if (!(typed instanceof String name) || !name.matches(".{1,64}")) {
      throw new IllegalArgumentException();
    }
  }

  private static List<String> strings(Object list) {
    return ((List<?>) list).stream().map(String::valueOf).toList();
  }

  private static @Nullable Position transaction(String typed) {
    if (typed.isEmpty()) {
      return null;
    } else if (!typed.matches("[^,]+:[0-9]+")) {
      throw new IllegalArgumentException();
    }
    return Position.parse(typed);
  }

  private static @Nullable Instant time(String typed) {
    return typed.isEmpty()
        ? null
        : OffsetDateTime.parse(typed.replaceFirst(" ", "T").replace(" ", "")).toInstant();
  }

  /** What is wrong although each value is well formed. */
  public List<Problem> mistakes() {
    List<Problem> problems = new ArrayList<>();
    for (String key : List.of(STOP_GTID, STOP_TIME)) {
      if (originals().containsKey(key) && getString(key).isEmpty()) {
        problems.add(
            new Problem(
                key,
                "The value is empty, so the sink would not stop. Give one, or leave the key out."));
      }
    }
    return problems;
  }

  public String name() {
    return Objects.toString(originals().get("name"), topic());
  }

  public List<String> topics() {
    String typed = Objects.toString(originals().get(SinkTask.TOPICS_CONFIG), "");
    return Settings.entries(List.of(typed.split(",")));
  }

  public String topic() {
    return topics().isEmpty() ? "" : topics().get(0);
  }

  public String stateDatabase() {
    return getString(STATE_DATABASE);
  }

  public SinkIdentity identity() {
    return new SinkIdentity(stateDatabase(), name());
  }

  public TableSelection selection() {
    return selection;
  }

  public OnMismatch onMismatch() {
    return Settings.chosen(OnMismatch.class, getString(ON_MISMATCH));
  }

  public boolean adopts() {
    return existingTables() != ExistingTables.REFUSE;
  }

  public boolean rejoins() {
    return existingTables() == ExistingTables.REJOIN;
  }

  public boolean awaitsRejoin() {
    return getBoolean(Settings.REJOIN_PENDING);
  }

  private ExistingTables existingTables() {
    return Settings.chosen(ExistingTables.class, getString(EXISTING_TABLES));
  }

  /** The settings that hold changes back from the target, where they differ from the defaults. */
  public Map<String, String> safeguards() {
    Map<String, Object> defaults = definition().defaultValues();
    Map<String, String> set = new TreeMap<>();
    for (String key : List.of(Settings.APPLY_DELAY, DDL_APPROVAL, ON_MISMATCH)) {
      String value = String.valueOf(get(key));
      if (!value.equalsIgnoreCase(String.valueOf(defaults.get(key)))) {
        set.put(key, value);
      }
    }
    return set;
  }

  public long displacedMaxBytes() {
    return getLong(DISPLACED_MAX_BYTES);
  }

  /** Negative if saved rows stay for good. */
  public long displacedRetentionMillis() {
    return getLong(DISPLACED_RETENTION);
  }

  /** Null if the sink is to choose for each table. */
  public @Nullable Boolean deferIndexes() {
    return getBoolean(DEFER_INDEXES);
  }

  public boolean allowUnencrypted() {
    return getBoolean(ALLOW_UNENCRYPTED);
  }

  public boolean force() {
    return getBoolean(Settings.FORCE);
  }

  public DdlApproval ddlApproval() {
    return new DdlApproval(
        Settings.chosen(DdlApproval.Scope.class, getString(DDL_APPROVAL)),
        Settings.entries(getList(DDL_APPROVED)));
  }

  public StopPoint stopPoint() {
    long offset = getLong(STOP_OFFSET);
    return new StopPoint(
        transaction(getString(STOP_GTID)), time(getString(STOP_TIME)), offset < 0 ? null : offset);
  }

  public long delayMillis() {
    return getLong(Settings.APPLY_DELAY);
  }

  public long gapWaitMillis() {
    return getLong(GAP_WAIT);
  }

  public int maxConnections() {
    return getInt(Settings.MAX_CONNECTIONS);
  }

  public int busyThreads() {
    return getInt(Settings.BUSY_THREADS);
  }

  /** Negative if there is none. */
  public Duration retryTimeout() {
    return Duration.ofMillis(getLong(Settings.RETRY_TIMEOUT));
  }

  public boolean hasDeadLetterQueue() {
    return Settings.connectSetting(this, "errors.tolerance").equals("all")
        && !Settings.connectSetting(this, "errors.deadletterqueue.topic.name").isEmpty();
  }
}
