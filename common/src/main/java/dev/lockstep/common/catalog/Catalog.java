package dev.lockstep.common.catalog;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.schema.CheckClause;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnDefinition;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a server says about its tables. It only reads, on a session that Endpoint opened. */
public final class Catalog {
  /** How many tables to {@linkplain #readAhead read ahead} at a time. */
  public static final int READ_AHEAD = 200;

  private static final int NAMES_PER_QUERY = 1_000;

  /**
   * A table as the server has described it.
   *
   * @param autoIncrement the next id that it would issue; null without an AUTO_INCREMENT column
   */
  public record Described(TableDefinition definition, @Nullable BigInteger autoIncrement) {}

  private final Connection connection;
  private final PrintedTables texts;
  private final Map<String, Collation> primaryCollations = new HashMap<>();
  private @Nullable NameCase nameCase;

  public Catalog(Connection connection) {
    this.connection = connection;
    this.texts = new PrintedTables(connection);
  }

  /**
   * The server's rule for letter case, by which this catalog folds the names of tables and of their
   * foreign keys' parents.
   */
  public NameCase nameCase() throws SQLException {
    if (nameCase == null) {
      nameCase =
          Queries.list(
                  connection, "SELECT @@lower_case_table_names", row -> NameCase.of(row.getInt(1)))
              .get(0);
    }
    return nameCase;
  }

  /** The databases that the account is shown, sorted. */
  public List<String> databases() throws SQLException {
    NameCase names = nameCase();
    return Queries.list(
        connection,
        "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA ORDER BY 1",
        row -> names.fold(row.getString(1)));
  }

  /** The list's names, whether or not they exist, and then what its wildcards take now. */
  public List<String> databases(DatabaseList list) throws SQLException {
    return list.wildcards().isEmpty()
        ? list.names()
        : Stream.concat(list.names().stream(), databases().stream().filter(list::includes))
            .distinct()
            .toList();
  }

  /** The base tables of the databases with exactly these names, sorted. */
  public List<TableId> tables(List<String> databases) throws SQLException {
    return tablesWhere(databases, "TABLE_TYPE = ?", "BASE TABLE");
  }

  private List<TableId> tablesWhere(List<String> databases, String condition, String parameter)
      throws SQLException {
    NameCase names = nameCase();
    Set<TableId> tables = new TreeSet<>();
    for (String database : databases) {
      tables.addAll(
          Queries.list(
              connection,
              "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES"
                  + " WHERE TABLE_SCHEMA = ? AND "
                  + condition,
              row -> names.fold(new TableId(row.getString(1), row.getString(2))),
              database,
              parameter));
    }
    return tables.stream().filter(table -> databases.contains(table.database())).toList();
  }

  /**
   * Fetches these tables in a few round trips, for the next call that reads each of them. That call
   * then shows the table as it is now.
   */
  public void readAhead(List<TableId> tables) throws SQLException {
    texts.readAhead(tables);
  }

  /** As {@link #definition}, with the table's counter from the same statement. */
  public @Nullable Described describe(TableId table) throws SQLException {
    String text = texts.read(table);
    TableDefinition definition = definition(table, text);
    return text == null || definition == null
        ? null
        : new Described(definition, hasCounter(definition) ? PrintedTables.counter(text) : null);
  }

  /**
   * The table's definition, or null if there is no such base table.
   *
   * @throws Refusal if the server does not reveal a label, a default or an expression exactly
   */
  public @Nullable TableDefinition definition(TableId table) throws SQLException {
    return definition(table, texts.read(table));
  }

  private @Nullable TableDefinition definition(TableId table, @Nullable String text)
      throws SQLException {
    CreateTable printed = parse(table, text);
    // Exact values take further queries. If DDL ran in between, their result is discarded and the
    // table is read again.
    while (printed != null) {
      CreateTable before = printed;
      try {
        TableDefinition exact =
            exact(before)
                .definitionWith(before.columns().stream().map(ColumnClause::definition).toList());
        if (exact.create().equals(before.sql(false))) {
          return exact;
        }
        printed = show(table);
        if (isSame(before, printed)) {
          return exact;
        }
      } catch (SQLException | Refusal e) {
        printed = show(table);
        if (isSame(before, printed)) {
          throw e;
        }
      }
    }
    return null;
  }

  /** The table's columns, or none if it is missing. This waits for no metadata lock. */
  public List<String> columnNames(TableId table) throws SQLException {
    return Queries.list(
        connection,
        "SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME ="
            + " ?",
        row -> row.getString(1),
        table.database(),
        table.name());
  }

  /** The engine's guess for each of the tables that exists, which can be far off. */
  public Map<TableId, Long> estimatedRows(Collection<TableId> tables) throws SQLException {
    NameCase names = nameCase();
    // With an expiry, the server answers from a day-old cache and writes to it.
    Queries.execute(connection, "SET SESSION information_schema_stats_expiry = 0");
    Map<TableId, Long> estimates = new HashMap<>();
    for (List<TableId> ofDatabase :
        tables.stream().collect(groupingBy(TableId::database)).values()) {
      for (List<TableId> some : Slices.of(ofDatabase, NAMES_PER_QUERY)) {
        String database = some.get(0).database();
        Queries.list(
                connection,
                "SELECT TABLE_NAME, TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME IN (?%s)"
                    .formatted(",?".repeat(some.size() - 1)),
                row ->
                    Map.entry(names.fold(new TableId(database, row.getString(1))), row.getLong(2)),
                Stream.concat(Stream.of(database), some.stream().map(TableId::name)).toArray())
            .forEach(table -> estimates.put(table.getKey(), table.getValue()));
      }
    }
    return estimates;
  }

  /** The next id that the table would issue; null if it has no AUTO_INCREMENT column. */
  public @Nullable BigInteger autoIncrement(TableDefinition table) throws SQLException {
    if (!hasCounter(table)) {
      return null;
    }
    String text = texts.read(table.id());
    return text == null ? BigInteger.ONE : PrintedTables.counter(text);
  }

  private static boolean hasCounter(TableDefinition table) {
    return table.columns().stream().anyMatch(ColumnDefinition::autoIncrement);
  }

  /** The table's triggers, which the server shows only to a user with the TRIGGER privilege. */
  public List<String> triggers(TableId table) throws SQLException {
    return Queries.list(
        connection,
        "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS"
            + " WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ? ORDER BY TRIGGER_NAME",
        row -> row.getString(1),
        table.database(),
        table.name());
  }

  /** The tables whose foreign keys refer to this one. */
  public List<TableId> children(TableId table) throws SQLException {
    return Queries.list(
        connection,
        "SELECT DISTINCT TABLE_SCHEMA, TABLE_NAME FROM information_schema.KEY_COLUMN_USAGE WHERE"
            + " REFERENCED_TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME = ?",
        row -> new TableId(row.getString(1), row.getString(2)),
        table.database(),
        table.name());
  }

  /** The checks and foreign keys of all tables in the database. */
  public List<ConstraintNames.Held> constraints(String database) throws SQLException {
    NameCase names = nameCase();
    return Queries.list(
        connection,
        "SELECT TABLE_NAME, CONSTRAINT_TYPE = 'CHECK', CONSTRAINT_NAME"
            + " FROM information_schema.TABLE_CONSTRAINTS"
            + " WHERE TABLE_SCHEMA = ? AND CONSTRAINT_TYPE IN ('FOREIGN KEY', 'CHECK')",
        row ->
            new ConstraintNames.Held(
                names.fold(new TableId(database, row.getString(1))),
                row.getBoolean(2),
                row.getString(3)),
        database);
  }

  public boolean hasRows(TableId table) throws SQLException {
    return Queries.string(connection, "SELECT 1 FROM " + table + " LIMIT 1") != null;
  }

  /**
   * The default collation of the database's new tables; null if this user sees no such database.
   */
  public @Nullable String databaseCollation(String database) throws SQLException {
    return Queries.string(
        connection,
        "SELECT DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?",
        database);
  }

  /** The default collation of each database that the account is shown, sorted by name. */
  public Map<String, String> databaseCollations() throws SQLException {
    NameCase names = nameCase();
    Map<String, String> collations = new TreeMap<>();
    Queries.list(
            connection,
            "SELECT SCHEMA_NAME, DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA",
            row -> Map.entry(names.fold(row.getString(1)), Collation.modern(row.getString(2))))
        .forEach(database -> collations.put(database.getKey(), database.getValue()));
    return collations;
  }

  /** The definition as SHOW CREATE TABLE prints it, whose labels and literals may be inexact. */
  public @Nullable TableDefinition printedDefinition(TableId table) throws SQLException {
    CreateTable printed = show(table);
    return printed == null
        ? null
        : printed.definitionWith(printed.columns().stream().map(ColumnClause::definition).toList());
  }

  /** The storage engine of each base table in these databases that is not InnoDB's. */
  public Map<TableId, String> otherEngines(List<String> databases) throws SQLException {
    NameCase names = nameCase();
    Map<TableId, String> engines = new HashMap<>();
    for (String database : databases) {
      Queries.list(
              connection,
              "SELECT TABLE_NAME, ENGINE FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND"
                  + " TABLE_TYPE = 'BASE TABLE' AND ENGINE <> 'InnoDB'",
              row ->
                  Map.entry(names.fold(new TableId(database, row.getString(1))), row.getString(2)),
              database)
          .forEach(table -> engines.put(table.getKey(), table.getValue()));
    }
    return engines;
  }

  /** The tables in these databases that are encrypted at rest, sorted. */
  public List<TableId> encryptedTables(List<String> databases) throws SQLException {
    return tablesWhere(databases, "LOCATE(?, UPPER(CREATE_OPTIONS)) > 0", CreateTable.ENCRYPTED);
  }

  private void loadPrimaryCollations() throws SQLException {
    if (!primaryCollations.isEmpty()) {
      return;
    }
    Queries.list(
            connection,
            "SELECT DEFAULT_COLLATE_NAME FROM information_schema.CHARACTER_SETS",
            row -> Collation.named(row.getString(1)))
        .forEach(collation -> primaryCollations.put(collation.charset(), collation));
  }

  private @Nullable CreateTable show(TableId table) throws SQLException {
    return parse(table, texts.read(table));
  }

  private @Nullable CreateTable parse(TableId table, @Nullable String text) throws SQLException {
    if (text == null) {
      return null;
    }
    loadPrimaryCollations();
    return CreateTableParser.parse(table, text, this::primaryCollation)
        .renamed(RenameRules.NONE.on(nameCase()));
  }

  private Collation primaryCollation(String charset) {
    return Objects.requireNonNull(primaryCollations.get(Collation.modern(charset)), charset);
  }

  private static boolean isSame(CreateTable before, @Nullable CreateTable after) {
    return after != null && before.sql(false).equals(after.sql(false));
  }

  private CreateTable exact(CreateTable printed) throws SQLException {
    StoredValues values = new StoredValues(connection, printed.id());
    StoredExpressions expressions = new StoredExpressions(connection, printed.id());
    List<ColumnClause> columns = new ArrayList<>();
    for (ColumnClause column : printed.columns()) {
      columns.add(expressions.exact(values.exact(column)));
    }
    List<IndexClause> indexes = new ArrayList<>();
    for (IndexClause index : printed.indexes()) {
      indexes.add(expressions.exact(index));
    }
    List<CheckClause> checks = new ArrayList<>();
    for (CheckClause check : printed.checks()) {
      checks.add(expressions.exact(check));
    }
    return printed.with(columns, indexes, checks);
  }
}
