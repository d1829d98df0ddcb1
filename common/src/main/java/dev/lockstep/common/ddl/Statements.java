package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.ddl.Statement.DataChange;
import dev.lockstep.common.ddl.Statement.DropDatabase;
import dev.lockstep.common.ddl.Statement.Irrelevant;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statement.Unknown;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Tells what a logged statement is. Whatever is in doubt is {@link Unknown}. */
public final class Statements {
  /** What follows CREATE, ALTER, DROP or RENAME where the object is no table. */
  private static final Set<String> OTHER_OBJECTS =
      Set.of(
          ("USER ROLE VIEW TRIGGER PROCEDURE FUNCTION AGGREGATE EVENT LIBRARY DEFINER ALGORITHM SQL"
               + " JSON DATABASE SCHEMA TABLESPACE UNDO LOGFILE SERVER RESOURCE INSTANCE MASKING")
              .split(" "));

  /** The server prints these itself, with quoting that need not match the session's. */
  private static final Pattern PRINTED_BY_SERVER =
      Pattern.compile("(CREATE|ALTER) (USER |DEFINER=|ALGORITHM=)|GRANT |REVOKE ");

  private static final Pattern PROGRAM = Pattern.compile("(?i)\\b(TRIGGER|VIEW|FUNCTION)\\b");

  private Statements() {}

  /** The statement must be {@link LoggedStatement#resolved resolved}. */
  public static Statement classify(LoggedStatement resolved) {
    StatementText text;
    try {
      text = new StatementText(resolved);
    } catch (MalformedSql tokens) {
      return PRINTED_BY_SERVER.matcher(new String(resolved.text(), ISO_8859_1)).lookingAt()
          ? new Irrelevant()
          : new Unknown(ReferencedNames.ANYTHING);
    }
    try {
      return classify(text);
    } catch (MalformedSql grammar) {
      return new Unknown(ReferencedNames.of(text));
    }
  }

  /**
   * {@link TableDdl#replayable} given the table's definition before the statement. The text alone
   * cannot show that a MODIFY leaves a TIMESTAMP's instants alone, so this is true more often and
   * spares a copy.
   */
  public static boolean replayableOn(LoggedStatement resolved, TableDefinition before) {
    return classify(resolved) instanceof TableDdl
        && DdlParser.parse(new StatementText(resolved), before.columns()).ddl().replayable();
  }

  /**
   * Whether the statement may change the rows' key order, even if the key's names and types stay
   * the same: an ENUM's labels can be reordered, and another column can take over a name.
   */
  public static boolean mayReorderKey(LoggedStatement resolved, TableDefinition before) {
    List<String> remade = remade(resolved);
    return !remade.isEmpty()
        && before.columns().stream()
            .filter(c -> before.key().stream().anyMatch(k -> k.column().equalsIgnoreCase(c.name())))
            .anyMatch(c -> c.generated() || remade.stream().anyMatch(c.name()::equalsIgnoreCase));
  }

  /** The columns that an ALTER drops, renames or defines anew, by their old names. */
  public static List<String> remade(LoggedStatement resolved) {
    return DdlParser.parse(new StatementText(resolved)).remade();
  }

  /** The tables that the foreign keys in a statement on {@code table} refer to. */
  public static List<TableId> parents(LoggedStatement resolved, TableId table) {
    StatementText text = new StatementText(resolved);
    return IntStream.range(0, text.all().size())
        .filter(i -> text.all().at(i, "REFERENCES"))
        .mapToObj(i -> text.table(i + 1, table.database()).id())
        .toList();
  }

  /**
   * Throws {@link MalformedSql} for a grammar error, which {@link #classify(LoggedStatement)} turns
   * into {@link Unknown}.
   */
  public static Statement classify(StatementText text) {
    TokenSpan all = text.all();
    boolean defines = all.isAny(0, "CREATE", "ALTER", "DROP", "RENAME");
    boolean dropsDatabase = all.at(0, "DROP") && all.isAny(1, "DATABASE", "SCHEMA");
    // This comes first because a routine's body holds semicolons.
    if (all.isEmpty() || (defines && !dropsDatabase && namesOtherObject(all))) {
      return new Irrelevant();
    }
    if (all.contains(";")) {
      throw MalformedSql.unknownGrammar();
    }
    if (dropsDatabase) {
      int name = all.at(2, "IF", "EXISTS") ? 4 : 2;
      if (name + 1 != all.size()) {
        throw MalformedSql.unknownGrammar();
      }
      return new DropDatabase(text.storedName(name));
    }
    return switch (all.keyword(0)) {
      case "CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE" -> definition(text);
      case "INSERT", "REPLACE", "UPDATE", "DELETE", "WITH", "LOAD", "SELECT", "DO", "CALL", "(" ->
          new DataChange(ReferencedNames.of(text));
      case "GRANT", "REVOKE", "ANALYZE", "OPTIMIZE", "REPAIR", "FLUSH", "INSTALL", "UNINSTALL" ->
          new Irrelevant();
      case "BEGIN", "COMMIT", "SAVEPOINT", "RELEASE" -> new Irrelevant();
      // These commit or undo changes to tables that they do not name.
      case "ROLLBACK", "XA" -> new Unknown(ReferencedNames.ANYTHING);
      default ->
          all.at(0, "SET", "PASSWORD") || all.at(0, "SET", "DEFAULT", "ROLE")
              ? new Irrelevant()
              : new Unknown(ReferencedNames.of(text));
    };
  }

  /**
   * Whether a statement that is {@link Irrelevant} may create, change or drop a trigger, a view or
   * a function.
   */
  public static boolean mayDefineProgram(LoggedStatement resolved) {
    return PROGRAM.matcher(new String(resolved.text(), ISO_8859_1)).find();
  }

  /**
   * Whether an ALTER only adds, drops or renames indexes that neither identify rows nor keep any
   * out that the source has. A target that leaves such a statement out can go on applying the
   * table's changes.
   */
  public static boolean changesOnlyIndexes(LoggedStatement resolved, TableDefinition before) {
    StatementText text = new StatementText(resolved);
    TokenSpan all = text.all();
    CreateTable table = CreateTableParser.parse(before);
    List<TokenSpan> clauses =
        all.at(0, "ALTER") ? DdlParser.parse(text).clauses().items() : List.of(all);
    return clauses.stream()
        .allMatch(
            clause ->
                switch (clause.keyword(0)) {
                  case "ALGORITHM", "LOCK" -> true;
                  case "ADD", "CREATE" ->
                      clause.isAny(1, "INDEX", "KEY", "FULLTEXT", "SPATIAL")
                          || (clause.at(1, "UNIQUE") && table.hasPrimaryKey());
                  case "DROP", "RENAME", "ALTER" ->
                      clause.isAny(1, "INDEX", "KEY")
                          && table.indexes().stream()
                              .noneMatch(
                                  index ->
                                      index.isUnique()
                                          && index
                                              .name()
                                              .equalsIgnoreCase(text.name(clause.offset() + 2)));
                  default -> false;
                });
  }

  /**
   * The columns, by their old names, that an ALTER gives AUTO_INCREMENT. It numbers each of their
   * NULLs and zeros.
   */
  public static List<String> newlyNumbered(LoggedStatement resolved, TableDefinition before) {
    return DdlParser.parse(new StatementText(resolved), before.columns()).numbered();
  }

  private static boolean namesOtherObject(TokenSpan all) {
    int object = all.at(1, "OR", "REPLACE") ? 3 : 1;
    return OTHER_OBJECTS.contains(all.keyword(object)) || all.at(object, "SPATIAL", "REFERENCE");
  }

  private static Statement definition(StatementText text) {
    TokenSpan all = text.all();
    if (all.at(0, "CREATE") && all.isAny(1, "TABLE", "TEMPORARY") && holdsQuery(all.from(3))) {
      return new DataChange(ReferencedNames.of(text));
    }
    if (all.isAny(0, "CREATE", "DROP") && all.at(1, "TEMPORARY")) {
      return new Irrelevant();
    }
    ParsedDdl parsed = DdlParser.parse(text);
    return parsed.onlyMaintains() ? new Irrelevant() : parsed.ddl();
  }

  private static boolean holdsQuery(TokenSpan create) {
    return create.containsAny("SELECT", "TABLE") || create.contains("VALUES", "ROW");
  }
}
