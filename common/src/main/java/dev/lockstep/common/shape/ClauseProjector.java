package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.TokenEdits;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.function.Predicate;

/** Decides for each clause of one statement whether it is left out of the {@link ProjectedDdl}. */
final class ClauseProjector {
  private final StatementText text;
  private final ParsedDdl parsed;
  private final TableId table;
  private final TableId renamed;
  private final ColumnFilter before;
  private final ColumnFilter after;
  private final Predicate<String> lacks;
  private boolean replayable = true;

  ClauseProjector(
      ParsedDdl parsed, ColumnFilter before, ColumnFilter after, Predicate<String> lacks) {
    this.text = parsed.text();
    this.parsed = parsed;
    this.table = parsed.ddl().tables().get(0);
    this.renamed = parsed.ddl().renames().isEmpty() ? table : parsed.ddl().renames().get(0).to();
    this.before = before;
    this.after = after;
    this.lacks = lacks;
  }

  ProjectedDdl project() {
    TokenSpan all = text.all();
    Statement.TableDdl.Kind kind = parsed.ddl().kind();
    if (kind == Statement.TableDdl.Kind.ALTER && !all.at(0, "ALTER")) {
      boolean drops =
          all.at(0, "DROP") ? lacks.test(text.name(2)) : usesExcluded(parsed.clauses(), table);
      return new ProjectedDdl(drops ? null : text.statement(), true);
    }
    boolean creates = kind == Statement.TableDdl.Kind.CREATE;
    List<TokenSpan> items = creates ? parsed.definitions() : parsed.alterations();
    TokenSpan options = parsed.clauses();
    int order = options.find("ORDER", "BY");
    replayable =
        !(creates && usesExcluded(options, table))
            && (order < 0 || !hasExcluded(options.from(order + 2), table));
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
      return new ProjectedDdl(text.statement(), replayable);
    }
    replayable &= kept > 0 || !creates;
    return new ProjectedDdl(
        kept == 0 && replayable
            ? null
            : text.with(edits.bytes(), text.statement().database()).statement(),
        replayable);
  }

  private boolean dropsClause(TokenSpan clause) {
    List<TokenSpan> added = ParsedDdl.added(clause);
    if (!added.isEmpty()) {
      List<Boolean> dropped = added.stream().map(this::dropsDefinition).distinct().toList();
      replayable &= dropped.size() == 1;
      return dropped.contains(true);
    } else if (!clause.isAny(0, "DROP", "ALTER", "RENAME", "MODIFY", "CHANGE")
        || clause.isAny(1, "PARTITION", "PRIMARY")) {
      replayable &= !usesExcluded(clause, table);
      return false;
    } else if (ParsedDdl.isKey(clause, 1)) {
      return lacks.test(text.name(clause, clause.at(1, "FOREIGN") ? 3 : 2));
    } else if (clause.at(0, "RENAME") && !clause.at(1, "COLUMN")) {
      return false;
    }
    TokenSpan column = ParsedDdl.object(clause);
    boolean excluded = before.excludes(table, text.name(column, 0));
    if (clause.isAny(0, "DROP")) {
      return excluded;
    }
    TokenSpan becomes = column.from(clause.at(0, "RENAME") ? 2 : clause.at(0, "CHANGE") ? 1 : 0);
    boolean dropped = dropsColumn(becomes);
    replayable &= dropped == excluded;
    return dropped;
  }

  private boolean dropsDefinition(TokenSpan definition) {
    if (!ParsedDdl.isKey(definition, 0)) {
      return dropsColumn(definition);
    }
    int references = definition.find("REFERENCES");
    boolean dropped =
        usesExcluded(references < 0 ? definition : definition.slice(0, references), table)
            || (references >= 0 && refersToExcluded(definition.from(references)));
    replayable &= !dropped || !definition.containsAny("PRIMARY", "CASCADE", "NULL");
    return dropped;
  }

  private boolean refersToExcluded(TokenSpan references) {
    TableId parent = text.table(references.offset() + 1, table.database()).id();
    return usesExcluded(references, parent);
  }

  private boolean dropsColumn(TokenSpan column) {
    if (after.excludes(renamed, text.name(column, 0))) {
      replayable &= !column.containsAny("PRIMARY", "REFERENCES");
      return true;
    }
    int place = column.find("AFTER");
    replayable &=
        place <= 0 || !column.isName(place + 1) || !isExcluded(table, text.name(column, place + 1));
    replayable &= !usesExcluded(column, table);
    return false;
  }

  /** Whether a key part or an expression in the span's parentheses uses an excluded column. */
  private boolean usesExcluded(TokenSpan span, TableId of) {
    return span.outermost()
        .filter(i -> span.at(i, "("))
        .anyMatch(
            open -> {
              boolean keyParts = !span.isAny(open - 1, "AS", "DEFAULT", "CHECK");
              return span.inside(open).items().stream()
                  .map(item -> keyParts && hasPrefixLength(item) ? item.slice(0, 1) : item)
                  .anyMatch(item -> hasExcluded(item, of));
            });
  }

  private static boolean hasPrefixLength(TokenSpan part) {
    return part.at(1, "(") && part.at(3, ")") && part.get(2).value().matches("[0-9]+");
  }

  private boolean hasExcluded(TokenSpan expression, TableId of) {
    return expression.columns().anyMatch(i -> isExcluded(of, text.name(expression, i)));
  }

  /** A clause may use the name that a column has before the statement, or after it. */
  private boolean isExcluded(TableId of, String column) {
    return before.excludes(of, column) || after.excludes(of.equals(table) ? renamed : of, column);
  }
}
