package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.ddl.Statement.DataChange;
import dev.lockstep.common.ddl.Statement.DropDatabase;
import dev.lockstep.common.ddl.Statement.Irrelevant;
import dev.lockstep.common.ddl.Statement.Irrelevant.Subject;
import dev.lockstep.common.ddl.Statement.Unknown;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.TokenSpan;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells what a logged statement is. Whatever is in doubt is {@link Unknown}. */
public final class Statements {
  /** What follows CREATE, ALTER, DROP or RENAME where the subject is no table. */
  private static final Map<Subject, Set<String>> KEYWORDS =
      Map.of(
          Subject.OBJECT,
          words(
              "VIEW TRIGGER PROCEDURE FUNCTION AGGREGATE EVENT LIBRARY DEFINER ALGORITHM SQL JSON"),
          Subject.ACCOUNT,
          words("USER ROLE"),
          Subject.DATABASE,
          words("DATABASE SCHEMA"),
          Subject.OTHER,
          words("TABLESPACE UNDO LOGFILE SERVER RESOURCE INSTANCE MASKING"));

  /** The server prints these itself, with quoting that need not match the session's. */
  private static final Pattern PRINTED_OBJECT =
      Pattern.compile("(CREATE|ALTER) (DEFINER|ALGORITHM)=");

  private static final Pattern PRINTED_ACCOUNT =
      Pattern.compile("(CREATE|ALTER) USER |GRANT |REVOKE ");

  private Statements() {}

  /** The statement must be {@link LoggedStatement#resolved resolved}. */
  public static Statement classify(LoggedStatement resolved) {
    StatementText text;
    try {
      text = new StatementText(resolved);
    } catch (MalformedSql tokens) {
      String bytes = new String(resolved.text(), ISO_8859_1);
      if (PRINTED_OBJECT.matcher(bytes).lookingAt()) {
        return new Irrelevant(Subject.OBJECT);
      }
      return PRINTED_ACCOUNT.matcher(bytes).lookingAt()
          ? new Irrelevant(Subject.ACCOUNT)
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
    Subject subject = defines && !dropsDatabase ? subjectOf(all) : null;
    if (subject != null) {
      return new Irrelevant(subject);
    } else if (all.isEmpty()) {
      return new Irrelevant(Subject.OTHER);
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
      case "GRANT", "REVOKE" -> new Irrelevant(Subject.ACCOUNT);
      case "ANALYZE", "OPTIMIZE", "REPAIR", "FLUSH", "INSTALL", "UNINSTALL" ->
          new Irrelevant(Subject.OTHER);
      case "BEGIN", "COMMIT", "SAVEPOINT", "RELEASE" -> new Irrelevant(Subject.OTHER);
      // These commit or undo changes to tables that they do not name.
      case "ROLLBACK", "XA" -> new Unknown(ReferencedNames.ANYTHING);
      default ->
          all.at(0, "SET", "PASSWORD") || all.at(0, "SET", "DEFAULT", "ROLE")
              ? new Irrelevant(Subject.ACCOUNT)
              : new Unknown(ReferencedNames.of(text));
    };
  }

  /** Returns null if the statement may define a table. */
  private static @Nullable Subject subjectOf(TokenSpan all) {
    int at = all.at(1, "OR", "REPLACE") ? 3 : 1;
    for (Map.Entry<Subject, Set<String>> entry : KEYWORDS.entrySet()) {
      if (entry.getValue().contains(all.keyword(at))) {
        return entry.getKey();
      }
    }
    return all.at(at, "SPATIAL", "REFERENCE") ? Subject.OTHER : null;
  }

  private static Set<String> words(String text) {
    return Set.of(text.split(" "));
  }

  private static Statement definition(StatementText text) {
    TokenSpan all = text.all();
    if (all.at(0, "CREATE") && all.isAny(1, "TABLE", "TEMPORARY") && holdsQuery(all.from(3))) {
      return new DataChange(ReferencedNames.of(text));
    }
    if (all.isAny(0, "CREATE", "DROP") && all.at(1, "TEMPORARY")) {
      return new Irrelevant(Subject.OTHER);
    }
    ParsedDdl parsed = DdlParser.parse(text, List.of());
    return parsed.alterations().stream().anyMatch(Statements::maintains)
        ? new Irrelevant(Subject.OTHER)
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
