package dev.lockstep.admin.objects;

import dev.lockstep.common.sql.TokenSpan;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * The queries and expressions in a stored object, without the flow of control around them. They are
 * only cut apart here: it is the server that parses each.
 */
final class Program {
  /** A whole statement, or else an expression such as the condition of an IF. */
  record Piece(TokenSpan tokens, boolean expression) {}

  private static final String[] CHARACTERISTICS =
      "UNSIGNED ZEROFILL DETERMINISTIC NO SQL READS MODIFIES DATA SECURITY INVOKER".split(" ");

  private final List<Piece> pieces = new ArrayList<>();
  private final Set<String> variables = new HashSet<>();
  private final Set<String> createdTables = new HashSet<>();

  /** {@code all} is what SHOW CREATE prints. */
  Program(StoredObject.Kind kind, TokenSpan all) {
    if (kind == StoredObject.Kind.FUNCTION || kind == StoredObject.Kind.PROCEDURE) {
      for (TokenSpan parameter : all.inside(all.find("(")).items()) {
        if (!parameter.isEmpty()) {
          declare(parameter.from(parameter.isAny(0, "IN", "OUT", "INOUT") ? 1 : 0));
        }
      }
    }
    // A view may end in WITH CASCADED CHECK OPTION, which is no part of its query.
    int end =
        all.size()
            - (kind == StoredObject.Kind.VIEW && all.at(all.size() - 2, "CHECK", "OPTION") ? 4 : 0);
    for (TokenSpan statement : statements(all.slice(bodyStart(kind, all), end))) {
      for (TokenSpan rest = statement; !rest.isEmpty(); ) {
        rest = rest.from(consume(rest));
      }
    }
  }

  /** The parts between the semicolons. */
  static List<TokenSpan> statements(TokenSpan body) {
    List<TokenSpan> statements = new ArrayList<>();
    int start = 0;
    for (int end : body.indexes().filter(i -> body.at(i, ";")).toArray()) {
      statements.add(body.slice(start, end));
      start = end + 1;
    }
    statements.add(body.from(start));
    return statements;
  }

  /** The index of the body's first token, or of a view's query. */
  static int bodyStart(StoredObject.Kind kind, TokenSpan all) {
    return switch (kind) {
      case VIEW -> all.find("AS") + 1;
      case EVENT -> all.find("DO") + 1;
      case TRIGGER -> all.find("FOR", "EACH", "ROW") + 3;
      case FUNCTION, PROCEDURE -> afterSignature(all);
    };
  }

  private static int afterSignature(TokenSpan all) {
    int at = all.skip(all.find("("));
    if (all.at(at, "RETURNS")) {
      at = all.at(at + 2, "(") ? all.skip(at + 2) : at + 2;
    }
    while (!all.at(at + 1, ":")) {
      if (all.isAny(at, "CHARSET", "COLLATE", "COMMENT")) {
        at += 2;
      } else if (all.isAny(at, CHARACTERISTICS)) {
        at++;
      } else {
        break;
      }
    }
    return at;
  }

  List<Piece> pieces() {
    return pieces;
  }

  /** Whether a parameter or a local variable has this name, in whichever block. */
  boolean declares(String name) {
    return variables.contains(name.toLowerCase(Locale.ROOT));
  }

  /** The names, in lower case, of the tables that the program creates when it runs. */
  Set<String> createdTables() {
    return createdTables;
  }

  /** Reads a label, a clause of the flow of control, or a statement, and returns its length. */
  private int consume(TokenSpan rest) {
    if (rest.at(1, ":")) {
      return 2;
    }
    switch (rest.keyword(0)) {
      case "BEGIN", "LOOP", "REPEAT", "ELSE" -> {
        return 1;
      }
      case "IF", "ELSEIF", "WHEN" -> {
        return condition(rest, "THEN") + 1;
      }
      case "WHILE" -> {
        return condition(rest, "DO") + 1;
      }
      case "CASE" -> {
        return condition(rest, "WHEN");
      }
      case "DECLARE" -> {
        return declaration(rest);
      }
      case "UNTIL" -> condition(rest, "END");
      case "RETURN" -> expression(rest.from(1));
      case "SET" -> rest.from(1).items().forEach(item -> value(item, "="));
      case "CREATE" -> creation(rest);
      case "TRUNCATE" -> pieces.add(new Piece(rest, false));
      case "SELECT",
          "WITH",
          "(",
          "INSERT",
          "REPLACE",
          "UPDATE",
          "DELETE",
          "CALL",
          "DO",
          "TABLE",
          "VALUES" ->
          pieces.add(new Piece(rest, false));
      default -> {}
    }
    return rest.size();
  }

  /** Reads up to the keyword, past any CASE expression, and returns the keyword's index. */
  private int condition(TokenSpan rest, String keyword) {
    int cases = 0;
    for (int i : rest.outermost().skip(1).toArray()) {
      if (cases == 0 && rest.at(i, keyword)) {
        expression(rest.slice(1, i));
        return i;
      }
      cases = Math.max(0, cases + (rest.at(i, "CASE") ? 1 : rest.at(i, "END") ? -1 : 0));
    }
    return rest.size();
  }

  private int declaration(TokenSpan rest) {
    if (rest.at(2, "CURSOR", "FOR")) {
      return 4;
    } else if (rest.at(2, "HANDLER", "FOR")) {
      int at = 3;
      do {
        at++;
        at += rest.at(at, "SQLSTATE", "VALUE") ? 3 : rest.isAny(at, "SQLSTATE", "NOT") ? 2 : 1;
      } while (rest.at(at, ","));
      return at;
    } else if (!rest.at(2, "CONDITION")) {
      rest.from(1).items().forEach(this::declare);
      value(rest, "DEFAULT");
    }
    return rest.size();
  }

  private void declare(TokenSpan nameAndType) {
    variables.add(nameAndType.get(0).value().toLowerCase(Locale.ROOT));
  }

  private void value(TokenSpan assignment, String after) {
    int at = assignment.find(after);
    if (at >= 0) {
      expression(assignment.from(at + 1));
    }
  }

  /** A single word is a variable, or a value such as ON, and names nothing in a database. */
  private void expression(TokenSpan tokens) {
    if (tokens.size() > 1) {
      pieces.add(new Piece(tokens, true));
    }
  }

  private void creation(TokenSpan create) {
    int at = Math.max(create.find("TABLE"), create.find("VIEW")) + 1;
    if (at == 0) {
      return;
    }
    at += create.at(at, "IF") ? 3 : 0;
    at += create.at(at + 1, ".") ? 2 : 0;
    createdTables.add(create.get(at).value().toLowerCase(Locale.ROOT));
    int query = create.find("WITH") >= 0 ? create.find("WITH") : create.find("SELECT");
    if (query >= 0) {
      pieces.add(new Piece(create.from(query), false));
    }
  }
}
