package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.DdlParser;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads which columns a CREATE or an ALTER leaves its table with, and where each comes from. */
final class ColumnEdits {
  /** The words with which a definition of anything but a column begins. */
  static final String[] KEYS =
      "CONSTRAINT PRIMARY UNIQUE KEY INDEX FULLTEXT SPATIAL FOREIGN CHECK".split(" ");

  /** Reserved words that expressions and key parts use. */
  private static final String[] RESERVED =
      "AND OR XOR NOT NULL IS IN LIKE BETWEEN CASE WHEN THEN ELSE AS ASC DESC DIV MOD TRUE FALSE INTERVAL COLLATE USING CHAR BINARY UNSIGNED CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP"
          .split(" ");

  /**
   * A column after a change of its table. All names are in lower case.
   *
   * @param was its name before; null for a new column
   * @param computedFrom the names in its generation or its default
   */
  record Edited(String name, @Nullable String was, List<String> computedFrom) {
    static Edited kept(String name) {
      return new Edited(name, name, List.of());
    }
  }

  private final StatementText text;
  private final List<Edited> columns = new ArrayList<>();

  private ColumnEdits(StatementText text) {
    this.text = text;
  }

  /** {@code before} may lack columns. One that the statement alters is then taken to exist. */
  static List<Edited> of(LoggedStatement statement, List<String> before) {
    ColumnEdits edits = new ColumnEdits(new StatementText(statement));
    before.forEach(name -> edits.columns.add(Edited.kept(name)));
    ParsedDdl parsed = DdlParser.parse(edits.text);
    parsed.definitions().forEach(edits::add);
    if (edits.text.all().at(0, "ALTER")) {
      parsed.clauses().items().forEach(edits::alter);
    }
    return edits.columns;
  }

  private void alter(TokenSpan clause) {
    TokenSpan rest = clause.from(clause.at(1, "COLUMN") ? 2 : 1);
    if (clause.at(1, "PARTITION") || clause.isAny(1, KEYS)) {
      return;
    } else if (clause.at(0, "ADD")) {
      (rest.at(0, "(") ? rest.inside(0).items() : List.of(rest)).forEach(this::add);
    } else if (clause.at(0, "DROP")) {
      String dropped = name(rest, 0);
      columns.removeIf(column -> dropped.equals(column.was()));
    } else if (clause.at(0, "RENAME", "COLUMN")) {
      put(rest.from(2), name(rest, 0));
    } else if (clause.isAny(0, "CHANGE", "MODIFY", "ALTER")) {
      put(rest.from(clause.at(0, "CHANGE") ? 1 : 0), name(rest, 0));
    }
  }

  private void add(TokenSpan definition) {
    if (!definition.isAny(0, KEYS)) {
      put(definition, null);
    }
  }

  private void put(TokenSpan definition, @Nullable String was) {
    int place = was == null ? -1 : columns.stream().map(Edited::was).toList().indexOf(was);
    if (place >= 0) {
      columns.remove(place);
    }
    int after = definition.from(1).find("AFTER") + 1;
    if (definition.from(1).find("FIRST") >= 0) {
      place = 0;
    } else if (after > 0 && definition.isName(after + 1)) {
      place = columns.stream().map(Edited::name).toList().indexOf(name(definition, after + 1)) + 1;
    }
    List<String> computedFrom =
        definition
            .outermost()
            .filter(i -> definition.isAny(i - 1, "AS", "DEFAULT") && definition.at(i, "("))
            .mapToObj(open -> definition.slice(open, definition.skip(open)))
            .flatMap(expression -> namesInParentheses(text, expression).stream())
            .map(Doubts::fold)
            .toList();
    columns.add(
        place < 0 ? columns.size() : place, new Edited(name(definition, 0), was, computedFrom));
  }

  /** The words between the span's parentheses that may be columns' names. */
  static List<String> namesInParentheses(StatementText text, TokenSpan span) {
    return span.outermost()
        .filter(i -> span.at(i, "("))
        .mapToObj(span::inside)
        .flatMap(
            inner ->
                inner
                    .indexes()
                    .filter(i -> mayBeColumn(inner, i))
                    .mapToObj(i -> text.name(inner.offset() + i)))
        .toList();
  }

  /** Before a parenthesis stands a function, unless a prefix length follows. */
  private static boolean mayBeColumn(TokenSpan span, int index) {
    boolean called =
        span.at(index + 1, "(") && !(span.at(index + 3, ")") && isNumber(span, index + 2));
    return span.isName(index) && !isNumber(span, index) && !called && !span.isAny(index, RESERVED);
  }

  private static boolean isNumber(TokenSpan span, int index) {
    return span.get(index).kind() == Token.Kind.WORD && span.get(index).value().matches("[0-9]+");
  }

  private String name(TokenSpan span, int index) {
    return Doubts.fold(text.name(span.offset() + index));
  }
}
