package dev.lockstep.common.ddl;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What the clauses of a CREATE TABLE or an ALTER TABLE can do to rows. In doubt, it takes a
 * statement for destructive or not replayable.
 */
final class DdlAnalysis {
  /** Functions whose value depends on something that the binlog does not record. */
  private static final String[] UNRECORDED =
      ("UUID UUID_SHORT RAND RANDOM_BYTES SYSDATE USER CURRENT_USER SESSION_USER SYSTEM_USER"
              + " CURRENT_ROLE CONNECTION_ID DATABASE SCHEMA VERSION LAST_INSERT_ID ROW_COUNT"
              + " FOUND_ROWS CONVERT_TZ AES_ENCRYPT AES_DECRYPT")
          .split(" ");

  private static final String[] NULL_OR_NOW = {
    "NULL", "CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP"
  };

  private final StatementText text;
  private final SessionSettings settings;
  private final TableId table;
  private final List<ColumnDefinition> before;
  private final List<String> remade = new ArrayList<>();
  private final List<String> numbered = new ArrayList<>();
  private boolean destructive;
  private boolean renamesColumn;
  private boolean dependsOnSource;

  /**
   * Whether the statement may convert an instant other than the present between UTC and the
   * session's zone.
   */
  private boolean convertsInstants;

  /**
   * {@code before} holds the table's columns before the statement; it is empty if they are unknown.
   */
  DdlAnalysis(StatementText text, TableId table, List<ColumnDefinition> before) {
    this.before = before;
    this.text = text;
    this.settings = text.statement().settings();
    this.table = table;
  }

  void create(List<TokenSpan> definitions, TokenSpan options) {
    convertsInstants =
        definitions.stream().anyMatch(DdlAnalysis::hasTimestampLiteral)
            || options.contains("UNIX_TIMESTAMP");
    // Text that only looks printed by the server may be a client's, in another charset or with
    // other escapes. START TRANSACTION marks the server's CREATE ... SELECT.
    dependsOnSource =
        options.contains("UNION")
            || (text.printedByServer() && !options.contains("START", "TRANSACTION"));
  }

  void alter(TokenSpan clause) {

    TokenSpan object = ParsedDdl.object(clause);
    convertsInstants |= clause.contains("UNIX_TIMESTAMP");
    switch (clause.keyword(0)) {
      case "ADD" -> ParsedDdl.added(clause).forEach(this::add);
      case "DROP" -> {
        destructive |= !ParsedDdl.isKey(object, 0);
        remake(object);
      }
      case "TRUNCATE" -> destructive = true;
      case "MODIFY" -> retype(text.name(object, 0), object);
      case "CHANGE" -> {
        renamesColumn |= !text.name(object, 0).equalsIgnoreCase(text.name(object, 1));
        retype(text.name(object, 0), object.from(1));
      }
      case "RENAME" -> {
        if (clause.at(1, "COLUMN")) {
          renamesColumn = true;
          remake(object);
        }
      }
      case "ALTER" -> convertsInstants |= clause.contains("SET", "DEFAULT");
      case "CONVERT" -> convert(clause);
      case "DISCARD", "IMPORT" -> {
        destructive = true;
        dependsOnSource = true;
      }
      default -> options(clause);
    }
  }

  private void remake(TokenSpan column) {
    if (column.isName(0) && !ParsedDdl.isKey(column, 0)) {
      remade.add(text.name(column, 0));
    }
  }

  private void add(TokenSpan column) {
    if (!ParsedDdl.isKey(column, 0)) {
      dependsOnSource |= isAutoIncrement(column) || (callsUnrecorded(column) && !isVirtual(column));
      convertsInstants |=
          hasTimestampLiteral(column)
              || (column.contains("AS", "(") && !isVirtual(column))
              || column.contains("DEFAULT", "(");
    }
  }

  /**
   * MODIFY and CHANGE do not give the column's old type. If {@code before} lacks it too, any
   * conversion is assumed.
   */
  private void retype(String name, TokenSpan column) {
    Optional<ColumnDefinition> old =
        before.stream().filter(known -> known.name().equalsIgnoreCase(name)).findAny();
    boolean generated = column.contains("AS", "(") && !isVirtual(column);
    remade.add(name);
    destructive = true;
    convertsInstants |=
        old.isEmpty()
            || old.get().type().startsWith("timestamp") != column.at(1, "TIMESTAMP")
            || hasTimestampLiteral(column)
            || generated
            // Rebuilding the table computes its generated columns again.
            || before.stream().anyMatch(ColumnDefinition::generated);
    dependsOnSource |= generated && callsUnrecorded(column);
    if (isAutoIncrement(column) && old.filter(ColumnDefinition::autoIncrement).isEmpty()) {
      numbered.add(name);
    }
  }

  /** A virtual column stores nothing, so it does not matter in which session it is added. */
  private static boolean isVirtual(TokenSpan column) {
    return column.find("AS", "(") > 0 && column.from(1).find("STORED") < 0;
  }

  private void convert(TokenSpan clause) {
    destructive = true;
    // DEFAULT is the charset of the session's database, which need not be the table's.
    dependsOnSource |=
        clause.contains("DEFAULT")
            && !clause.contains("COLLATE")
            && (settings.databaseCollation() != 0
                || !text.defaultDatabase().equals(table.database()));
  }

  private void options(TokenSpan clause) {
    dependsOnSource |= clause.contains("UNION");
    for (int engine : clause.outermost().filter(i -> clause.at(i, "ENGINE")).toArray()) {
      int name = clause.at(engine + 1, "=") ? engine + 2 : engine + 1;
      destructive |= name < clause.size() && clause.get(name).value().equalsIgnoreCase("BLACKHOLE");
    }
  }

  /**
   * Whether the column is AUTO_INCREMENT. Existing rows are numbered in the order in which the
   * engine holds them, which may differ on a target.
   */
  private static boolean isAutoIncrement(TokenSpan column) {
    TokenSpan definition = column.from(1);
    return definition.at(0, "SERIAL")
        || definition.contains("SERIAL", "DEFAULT", "VALUE")
        || definition.contains("AUTO_INCREMENT");
  }

  private static boolean callsUnrecorded(TokenSpan column) {
    TokenSpan definition = column.from(1);
    return (definition.contains("DEFAULT", "(") || definition.contains("AS", "("))
        && (definition.contains("CURRENT_USER")
            || definition
                .indexes()
                .anyMatch(i -> definition.isAny(i, UNRECORDED) && definition.at(i + 1, "(")));
  }

  private static boolean hasTimestampLiteral(TokenSpan column) {
    return column.at(1, "TIMESTAMP")
        && column
            .indexes()
            .anyMatch(i -> column.at(i, "DEFAULT") && !column.isAny(i + 1, NULL_OR_NOW));
  }

  boolean destructive() {
    return destructive;
  }

  /** The columns that the statement drops, renames or defines anew, by their old names. */
  List<String> remade() {
    return remade;
  }

  List<String> numbered() {
    return numbered;
  }

  boolean renamesColumn() {
    return renamesColumn;
  }

  boolean replayable() {
    ServerContext server = text.origin();
    boolean zoneIsExact = server.zoneFixed() || (server.zoneOffset() != null && !convertsInstants);
    // An ALTER or TRUNCATE may have hit a temporary table that hides the real one, and the CREATE
    // that is logged for LIKE a temporary table lacks its options. CREATE ... SELECT is complete.
    boolean temporary =
        settings.usedTemporaryTable() && !text.all().contains("START", "TRANSACTION");
    return zoneIsExact && !temporary && !dependsOnSource;
  }
}
