package dev.lockstep.common.ddl;

import dev.lockstep.common.ddl.StatementText.TableName;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a statement that changes rows does by its own text. Triggers, views and stored functions can
 * do more.
 *
 * @param written the names that it writes to, which may be views
 * @param created whether it is a CREATE TABLE ... SELECT, so that the written table is new
 * @param calls all that could be the call of a stored function
 */
public record DmlTargets(List<TableId> written, boolean created, Set<TableId> calls) {
  private static final String[] MODIFIERS = {
    "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE"
  };
  private static final String[] STARTS_QUERY = {"SELECT", "WITH", "VALUES", "TABLE"};
  private static final String[] NO_ALIAS =
      "JOIN INNER CROSS LEFT RIGHT NATURAL STRAIGHT_JOIN ON USING USE FORCE IGNORE".split(" ");

  /** A table of a FROM clause, and the name by which the statement refers to it. */
  private record Reference(TableId table, String alias) {}

  /**
   * Null if the statement is not in the known grammar.
   *
   * @param mayHaveColumn tells which of several tables an unqualified column can belong to
   */
  public static @Nullable DmlTargets of(
      LoggedStatement resolved, BiPredicate<TableId, String> mayHaveColumn) {
    try {
      StatementText text = new StatementText(resolved);
      return new DmlTargets(written(text, mayHaveColumn), text.all().at(0, "CREATE"), calls(text));
    } catch (MalformedSql unknown) {
      return null;
    }
  }

  private static List<TableId> written(
      StatementText text, BiPredicate<TableId, String> mayHaveColumn) {
    TokenSpan all = text.all();
    int verb = all.at(0, "WITH") ? next(all, 0, "UPDATE", "DELETE") : 0;
    int at = verb + 1;
    while (all.isAny(at, MODIFIERS)) {
      at++;
    }
    return switch (all.keyword(verb)) {
      case "INSERT", "REPLACE" -> List.of(text.table(all.at(at, "INTO") ? at + 1 : at).id());
      case "LOAD" -> List.of(text.table(next(all, 0, "INTO") + 2).id());
      case "CREATE" ->
          all.at(1, "TEMPORARY") ? List.of() : List.of(text.table(all.at(2, "IF") ? 5 : 2).id());
      case "UPDATE" -> updated(text, all.from(at), mayHaveColumn);
      case "DELETE" -> deleted(text, all.from(at));
      case "SELECT", "DO" -> List.of();
      default -> throw MalformedSql.unknownGrammar();
    };
  }

  private static List<TableId> updated(
      StatementText text, TokenSpan update, BiPredicate<TableId, String> mayHaveColumn) {
    int set = next(update, 0, "SET");
    List<Reference> references = references(text, update.slice(0, set));
    if (references.size() == 1) {
      return List.of(references.get(0).table());
    }
    List<TableId> written = new ArrayList<>();
    for (TokenSpan assignment :
        update.slice(set + 1, next(update, set, "WHERE", "ORDER", "LIMIT")).items()) {

      if (assignment.at(1, ".")) {
        written.addAll(named(references, text.name(assignment, assignment.at(3, ".") ? 2 : 0)));
      } else {
        String column = text.name(assignment, 0);
        references.stream()
            .map(Reference::table)
            .filter(table -> mayHaveColumn.test(table, column))
            .forEach(written::add);
      }
    }
    return required(written);
  }

  /** {@code FROM t}, {@code t1, t2 FROM references} or {@code FROM t1, t2 USING references}. */
  private static List<TableId> deleted(StatementText text, TokenSpan delete) {
    TokenSpan clauses =
        delete.slice(0, next(delete, 0, "WHERE")).from(delete.at(0, "FROM") ? 1 : 0);
    int split = next(clauses, 0, delete.at(0, "FROM") ? "USING" : "FROM");
    if (split == clauses.size()) {
      return List.of(text.table(clauses.offset()).id());
    }
    List<Reference> references = references(text, clauses.from(split + 1));
    List<TableId> written = new ArrayList<>();
    for (TokenSpan target : clauses.slice(0, split).items()) {
      written.addAll(
          named(references, text.name(target, target.at(1, ".") && target.isName(2) ? 2 : 0)));
    }
    return required(written);
  }

  /** Derived tables are left out, since no statement can write to one. */
  private static List<Reference> references(StatementText text, TokenSpan from) {
    List<Reference> references = new ArrayList<>();
    for (int at :
        from.outermost()
            .filter(
                i ->
                    i == 0
                        || (from.isAny(i - 1, ",", "JOIN", "STRAIGHT_JOIN")
                            && !from.at(i - 2, "FOR", "JOIN")))
            .toArray()) {
      if (from.at(at, "(")) {
        references.addAll(
            from.inside(at).isAny(0, STARTS_QUERY) ? List.of() : references(text, from.inside(at)));
      } else if (!from.at(at, "LATERAL") && !from.at(at + 1, "(")) {
        TableName name = text.table(from.offset() + at);
        int alias = name.to() - from.offset();
        alias = from.at(alias, "PARTITION") ? from.skip(alias + 1) : alias;
        alias += from.at(alias, "AS") ? 1 : 0;
        references.add(
            new Reference(
                name.id(),
                from.isName(alias) && !from.isAny(alias, NO_ALIAS)
                    ? text.name(from, alias)
                    : name.id().name()));
      }
    }
    return references;
  }

  private static List<TableId> named(List<Reference> references, String alias) {
    return required(
        references.stream()
            .filter(reference -> reference.alias().equalsIgnoreCase(alias))
            .map(Reference::table)
            .toList());
  }

  private static List<TableId> required(List<TableId> tables) {
    if (tables.isEmpty()) {
      throw new MalformedSql("it writes to a table that it does not name");
    }
    return tables.stream().distinct().toList();
  }

  private static Set<TableId> calls(StatementText text) {
    TokenSpan all = text.all();
    return all.indexes()
        .filter(i -> all.isName(i) && all.at(i + 1, "("))
        .mapToObj(
            i ->
                new TableId(
                    all.at(i - 1, ".") ? text.approximateName(i - 2) : text.defaultDatabase(),
                    text.approximateName(i)))
        .collect(Collectors.toSet());
  }

  /**
   * Where one of the keywords first stands outside parentheses, from {@code start} on; else the
   * span's end.
   */
  private static int next(TokenSpan span, int start, String... keywords) {
    return span.outermost()
        .filter(i -> i >= start && span.isAny(i, keywords))
        .findFirst()
        .orElse(span.size());
  }
}
