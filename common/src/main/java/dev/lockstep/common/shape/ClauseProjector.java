package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.DdlParser;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.TokenEdits;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes one {@link ProjectedDdl}. */
final class ClauseProjector {
  private static final String[] KEYS =
      "CONSTRAINT PRIMARY UNIQUE KEY INDEX FULLTEXT SPATIAL FOREIGN CHECK".split(" ");

  /** Reserved words that expressions and key parts use. */
  private static final String[] RESERVED =
      "AND OR XOR NOT NULL IS IN LIKE BETWEEN CASE WHEN THEN ELSE AS ASC DESC DIV MOD TRUE FALSE INTERVAL COLLATE USING CHAR BINARY UNSIGNED CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP"
          .split(" ");

  private final StatementText text;
  private final ParsedDdl parsed;
  private final TableId table;
  private final TableId renamed;
  private final ColumnFilter filter;
  private final Predicate<String> lacks;
  private boolean replayable = true;
  private @Nullable String derived;

  ClauseProjector(StatementText text, ColumnFilter filter, Predicate<String> lacks) {
    this.text = text;
    this.parsed = DdlParser.parse(text);
    this.table = parsed.ddl().tables().get(0);
    this.renamed = parsed.ddl().renames().isEmpty() ? table : parsed.ddl().renames().get(0).to();
    this.filter = filter;
    this.lacks = lacks;
  }

  ProjectedDdl project() {
    TokenSpan all = text.all();
    Statement.TableDdl.Kind kind = parsed.ddl().kind();
    if (kind == Statement.TableDdl.Kind.ALTER && !all.at(0, "ALTER")) {
      boolean drops =
          all.at(0, "DROP") ? lacks.test(text.name(2)) : excludedIn(parsed.clauses()) != null;
      return new ProjectedDdl(drops ? null : text.statement(), true, null);
    }
    boolean creates = kind == Statement.TableDdl.Kind.CREATE;
    List<TokenSpan> items =
        creates
            ? parsed.definitions()
            : kind == Statement.TableDdl.Kind.ALTER ? parsed.clauses().items() : List.of();
    replayable = !creates || excludedIn(parsed.clauses()) == null;
    TokenEdits edits = new TokenEdits(text);
    int kept = 0;
    for (int i = 0; i < items.size(); i++) {
      TokenSpan item = items.get(i);
      if (item.isEmpty() || !(creates ? dropsDefinition(item) : dropsClause(item))) {
        kept++;
        continue;
      }
      // Partitioning follows the last clause without a comma.
      replayable &=
          item.find("PARTITION", "BY") < 0
              && item.find("REMOVE", "PARTITIONING") < 0
              && !text.printedByServer();
      edits.remove(
          item,
          kept > 0 ? -1 : 0,
          kept == 0 && i < items.size() - 1 ? item.size() + 1 : item.size());
    }
    if (kept == items.size()) {
      return new ProjectedDdl(text.statement(), replayable, derived);
    }
    replayable &= kept > 0 || !creates;
    return new ProjectedDdl(
        kept == 0 && replayable
            ? null
            : text.with(edits.bytes(), text.statement().database()).statement(),
        replayable,
        derived);
  }

  private boolean dropsClause(TokenSpan clause) {
    if (clause.at(0, "ADD") && !clause.at(1, "PARTITION")) {
      TokenSpan added = clause.from(clause.at(1, "COLUMN") ? 2 : 1);
      if (!added.at(0, "(")) {
        return dropsDefinition(added);
      }
      List<Boolean> dropped =
          added.inside(0).items().stream().map(this::dropsDefinition).distinct().toList();
      replayable &= dropped.size() == 1;
      return dropped.contains(true);
    } else if (!clause.isAny(0, "DROP", "ALTER", "RENAME", "MODIFY", "CHANGE")
        || clause.isAny(1, "PARTITION", "PRIMARY")) {
      replayable &= excludedIn(clause) == null;
      return false;
    } else if (clause.isAny(1, KEYS)) {
      return lacks.test(name(clause, clause.at(1, "FOREIGN") ? 3 : 2));
    } else if (clause.at(0, "RENAME") && !clause.at(1, "COLUMN")) {
      return false;
    }
    TokenSpan column = clause.from(clause.at(1, "COLUMN") ? 2 : 1);
    boolean excluded = filter.excludes(table, name(column, 0));
    if (clause.isAny(0, "DROP")) {
      return excluded;
    }
    TokenSpan becomes = column.from(clause.at(0, "RENAME") ? 2 : clause.at(0, "CHANGE") ? 1 : 0);
    filter.requireCovered(table, name(column, 0), renamed, name(becomes, 0));
    boolean dropped = dropsColumn(becomes);
    replayable &= dropped == excluded;
    return dropped;
  }

  private boolean dropsDefinition(TokenSpan definition) {
    if (!definition.isAny(0, KEYS)) {
      return dropsColumn(definition);
    }
    int references = definition.find("REFERENCES");
    boolean dropped =
        excludedIn(references < 0 ? definition : definition.slice(0, references)) != null
            || (references >= 0 && refersToExcluded(definition.from(references)));
    replayable &= !dropped || !definition.containsAny("PRIMARY", "CASCADE", "NULL");
    return dropped;
  }

  private boolean refersToExcluded(TokenSpan references) {
    TableId parent = text.table(references.offset() + 1, table.database()).id();
    return excludedIn(references, parent) != null;
  }

  private boolean dropsColumn(TokenSpan column) {
    if (filter.excludes(renamed, name(column, 0))) {
      replayable &= !column.containsAny("PRIMARY", "REFERENCES");
      return true;
    }
    int after = column.find("AFTER");
    replayable &=
        after <= 0 || !column.isName(after + 1) || !filter.excludes(table, name(column, after + 1));
    replayable &= excludedIn(column) == null;
    for (int open :
        column
            .outermost()
            .filter(i -> column.isAny(i - 1, "AS", "DEFAULT") && column.at(i, "("))
            .toArray()) {
      String used = excludedIn(column.slice(open, column.skip(open)));
      derived = used == null ? derived : Projection.derived(table, name(column, 0), used);
    }
    return false;
  }

  private @Nullable String excludedIn(TokenSpan span) {
    return excludedIn(span, table);
  }

  /** The first name in parentheses that is excluded in that table. */
  private @Nullable String excludedIn(TokenSpan span, TableId of) {
    return span.outermost()
        .filter(i -> span.at(i, "("))
        .mapToObj(span::inside)
        .flatMap(
            inner ->
                inner.indexes().filter(i -> mayBeColumn(inner, i)).mapToObj(i -> name(inner, i)))
        .filter(name -> filter.excludes(of, name))
        .findFirst()
        .orElse(null);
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
    return text.name(span.offset() + index);
  }
}
