package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableId;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Everything in a statement that could be the name of a table, a view or a routine.
 *
 * @param anything whether the names could not be read, so that nothing can be ruled out
 */
public record ReferencedNames(Set<TableId> names, boolean ignoreCase, boolean anything) {
  static final ReferencedNames ANYTHING = new ReferencedNames(Set.of(), false, true);

  private static final String[] MODIFIERS = {
    "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO", "FROM"
  };

  /** Words that, before a parenthesis, cannot be the call of a stored function. */
  private static final String[] NO_CALL = {
    "VALUES", "ROW", "IN", "AND", "OR", "NOT", "WHERE", "IF", "NOW", "CURRENT_TIMESTAMP"
  };

  public ReferencedNames {
    names = Set.copyOf(names);
  }

  static ReferencedNames of(StatementText text) {
    TokenSpan all = text.all();
    String database = text.defaultDatabase();
    boolean usesDefault = !database.isEmpty() && !namesOneQualifiedTable(all);
    Set<TableId> names = new HashSet<>();
    for (int i = 0; i < all.size(); i++) {
      if (!all.isName(i) || all.get(i).value().isEmpty()) {
        continue;
      }
      if (all.at(i + 1, ".") && all.isName(i + 2)) {
        names.add(new TableId(text.approximateName(i), text.approximateName(i + 2)));
      }
      if (usesDefault) {
        names.add(new TableId(database, text.approximateName(i)));
      }
    }
    return new ReferencedNames(names, text.origin().lowerCaseTableNames() != 0, false);
  }

  /** Only in the plainest DML is it certain that each unqualified name is a column. */
  private static boolean namesOneQualifiedTable(TokenSpan all) {
    if (!all.isAny(0, "INSERT", "REPLACE", "UPDATE", "DELETE")) {
      return false;
    }
    int table = 1;
    while (all.isAny(table, MODIFIERS)) {
      table++;
    }
    TokenSpan rest = all.from(table + 3);
    return all.at(table + 1, ".")
        && (rest.isEmpty()
            || rest.isAny(0, "SET", "WHERE", "VALUES")
            || (rest.at(0, "(") && all.isAny(0, "INSERT", "REPLACE")))
        && !rest.containsAny("SELECT", "TABLE", ";")
        && rest.indexes()
            .noneMatch(i -> rest.isName(i) && rest.at(i + 1, "(") && !rest.isAny(i, NO_CALL));
  }

  /** A view, trigger or function can reach any table, so any name in a captured database counts. */
  public boolean mayTouch(Predicate<TableId> captured, DatabaseList capturedDatabases) {
    return anything
        || names.stream().anyMatch(name -> captured.test(name) || liesIn(name, capturedDatabases));
  }

  private boolean liesIn(TableId name, DatabaseList databases) {
    if (name.database().contains(StatementText.UNDECODED)) {
      return !databases.wildcards().isEmpty()
          || !databases.names().stream().allMatch(US_ASCII.newEncoder()::canEncode);
    } else if (!ignoreCase) {
      return databases.includes(name.database());
    }
    return databases.includes(NameCase.IGNORED.fold(name.database()))
        || databases.names().stream().anyMatch(name.database()::equalsIgnoreCase);
  }

  /** Leaves the names out, since an unquoted row value looks like one. */
  @Override
  public String toString() {
    return anything ? "any name" : names.size() + " names";
  }
}
