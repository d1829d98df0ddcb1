package dev.lockstep.admin.objects;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A place where a statement names a table, a view or a routine. A built-in function counts too, and
 * so does any other word before a parenthesis.
 *
 * @param at the index of the first token, which is the database's if the name is qualified
 */
record Reference(Kind kind, int at, boolean qualified) {
  enum Kind {
    TABLE,
    FUNCTION,
    PROCEDURE
  }

  private static final Set<String> MODIFIERS =
      words(
          "LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE INTO FROM TABLE TABLES IF NOT EXISTS"
              + " LATERAL");
  private static final Set<String> STARTS_QUERY = words("SELECT WITH VALUES");
  private static final Set<String> ENDS_TABLES =
      words("WHERE SET GROUP ORDER HAVING LIMIT WINDOW UNION SELECT VALUES INTO UPDATE ADD ;");

  /** The index of the object's own name. */
  int name() {
    return qualified ? at + 2 : at;
  }

  TableId id(TokenSpan statement, String defaultDatabase) {
    return new TableId(
        qualified ? statement.get(at).value() : defaultDatabase, statement.get(name()).value());
  }

  /** The statement's references, but for those to its own common table expressions. */
  static List<Reference> in(TokenSpan statement) {
    List<Reference> found = new ArrayList<>();
    addTables(statement, statement.offset(), false, found);
    Set<Integer> tables = found.stream().map(Reference::name).collect(Collectors.toSet());
    for (int i = 0; i < statement.size(); i++) {
      boolean qualified = statement.at(i - 1, ".");
      int first = qualified ? i - 2 : i;
      if (!statement.isName(i) || !statement.isName(first) || statement.at(i + 1, ".")) {
        continue;
      }
      if (statement.at(first - 1, "CALL")) {
        found.add(new Reference(Kind.PROCEDURE, first, qualified));
      } else if (statement.at(i + 1, "(") && !tables.contains(i)) {
        found.add(new Reference(Kind.FUNCTION, first, qualified));
      }
    }
    Set<String> common = commonTables(statement);
    found.removeIf(each -> !each.qualified && common.contains(statement.get(each.at).value()));
    return found;
  }

  /**
   * Scans one level of parentheses, and those within it.
   *
   * @param joined whether the parentheses stand where a table does, as those of a nested join do
   */
  private static void addTables(TokenSpan level, int base, boolean joined, List<Reference> found) {
    boolean expected = joined;
    boolean listing = joined;
    // In EXTRACT(YEAR FROM t.born), FROM is followed by a column.
    boolean query = level.offset() == base;
    for (int i : level.outermost().toArray()) {
      String word = level.keyword(i);
      query |= word.equals("SELECT");
      if (word.equals("(")) {
        addTables(level.inside(i), base, expected, found);
        expected = false;
      } else if (expected && !STARTS_QUERY.contains(word)) {
        expected = MODIFIERS.contains(word);
        boolean function = word.equals("JSON_TABLE") || word.equals("DUAL");
        if (!expected && !function && level.isName(i)) {
          boolean qualified = level.at(i + 1, ".") && level.isName(i + 2);
          found.add(new Reference(Kind.TABLE, level.offset() - base + i, qualified));
        }
      } else if (beginsTables(level, i, query)) {
        expected = true;
        listing = true;
      } else {
        listing &= !ENDS_TABLES.contains(word);
        expected = listing && level.isAny(i, ",", "STRAIGHT_JOIN", "TO");
      }
    }
  }

  private static boolean beginsTables(TokenSpan level, int i, boolean query) {
    return switch (level.keyword(i)) {
      case "FROM" -> query;
      case "JOIN" -> !level.at(i - 1, "FOR");
      case "UPDATE", "DELETE" -> !level.isAny(i - 1, "KEY", "FOR", "ON", "BEFORE", "AFTER");
      case "INSERT", "REPLACE", "TRUNCATE", "USING" ->
          query && !level.at(i + 1, "(") && !level.isAny(i - 1, "BEFORE", "AFTER");
      case "TABLE", "REFERENCES" -> true;
      case "ON" -> level.at(i - 2, "INDEX") && level.isName(i - 1);
      case "LIKE" -> level.at(i - 2, "TABLE") || level.at(i - 4, "TABLE");
      default -> false;
    };
  }

  private static Set<String> commonTables(TokenSpan statement) {
    return statement
        .indexes()
        .filter(i -> statement.isName(i) && statement.isAny(i - 1, "WITH", "RECURSIVE", ","))
        .filter(
            i -> statement.at(statement.at(i + 1, "(") ? statement.skip(i + 1) : i + 1, "AS", "("))
        .mapToObj(i -> statement.get(i).value())
        .collect(Collectors.toSet());
  }

  private static Set<String> words(String list) {
    return Set.of(list.split(" "));
  }
}
