package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.sql.TokenSpan;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads which columns a CREATE or an ALTER leaves its table with, and where each comes from. */
final class ColumnEdits {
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
  static List<Edited> of(ParsedDdl parsed, List<String> before) {
    ColumnEdits edits = new ColumnEdits(parsed.text());
    before.forEach(name -> edits.columns.add(Edited.kept(Doubts.fold(name))));
    parsed.definitions().forEach(edits::add);
    parsed.alterations().forEach(edits::alter);
    return edits.columns;
  }

  private void alter(TokenSpan clause) {
    TokenSpan rest = ParsedDdl.object(clause);
    if (clause.at(1, "PARTITION") || ParsedDdl.isKey(clause, 1)) {
      return;
    } else if (clause.at(0, "ADD")) {
      ParsedDdl.added(clause).forEach(this::add);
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
    if (!ParsedDdl.isKey(definition, 0)) {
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
            .mapToObj(definition::inside)
            .flatMap(expression -> expression.columns().mapToObj(i -> name(expression, i)))
            .toList();
    columns.add(
        place < 0 ? columns.size() : place, new Edited(name(definition, 0), was, computedFrom));
  }

  private String name(TokenSpan span, int index) {
    return Doubts.fold(text.name(span, index));
  }
}
