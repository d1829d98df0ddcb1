package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.ddl.Statement.DataChange;
import dev.lockstep.common.ddl.Statement.DropDatabase;
import dev.lockstep.common.ddl.Statement.Irrelevant;
import dev.lockstep.common.ddl.Statement.Unknown;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.TokenSpan;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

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
    ParsedDdl parsed = DdlParser.parse(text, List.of());
    return parsed.alterations().stream().anyMatch(Statements::maintains)
        ? new Irrelevant()
        : parsed.ddl();
  }

  /** MySQL's grammar allows no other change in an ALTER that has a partition maintenance clause. */
  private static boolean maintains(TokenSpan clause) {
    return clause.isAny(0, "ANALYZE", "CHECK", "OPTIMIZE", "REPAIR", "REBUILD")
        && clause.at(1, "PARTITION");
  }

  private static boolean holdsQuery(TokenSpan create) {
    return create.containsAny("SELECT", "TABLE") || create.contains("VALUES", "ROW");
  }
}
