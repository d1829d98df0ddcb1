package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.DdlParser;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.TokenEdits;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes one {@link ProjectedDdl}. */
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
      StatementText text, ColumnFilter before, ColumnFilter after, Predicate<String> lacks) {
    this.text = text;
    this.parsed = DdlParser.parse(text);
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
          all.at(0, "DROP") ? lacks.test(text.name(2)) : excludedIn(parsed.clauses()) != null;
      return new ProjectedDdl(drops ? null : text.statement(), true);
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
    } else if (clause.isAny(1, ColumnEdits.KEYS)) {
      return lacks.test(name(clause, clause.at(1, "FOREIGN") ? 3 : 2));
    } else if (clause.at(0, "RENAME") && !clause.at(1, "COLUMN")) {
      return false;
    }
    TokenSpan column = clause.from(clause.at(1, "COLUMN") ? 2 : 1);
    boolean excluded = before.excludes(table, name(column, 0));
    if (clause.isAny(0, "DROP")) {
      return excluded;
    }
    TokenSpan becomes = column.from(clause.at(0, "RENAME") ? 2 : clause.at(0, "CHANGE") ? 1 : 0);
    boolean dropped = dropsColumn(becomes);
    replayable &= dropped == excluded;
    return dropped;
  }

  private boolean dropsDefinition(TokenSpan definition) {
    if (!definition.isAny(0, ColumnEdits.KEYS)) {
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
    if (after.excludes(renamed, name(column, 0))) {
      replayable &= !column.containsAny("PRIMARY", "REFERENCES");
      return true;
    }
    int place = column.find("AFTER");
    replayable &=
        place <= 0 || !column.isName(place + 1) || !isExcluded(table, name(column, place + 1));
    replayable &= excludedIn(column) == null;
    return false;
  }

  private @Nullable String excludedIn(TokenSpan span) {
    return excludedIn(span, table);
  }

  /** The first name in parentheses that is excluded in that table. */
  private @Nullable String excludedIn(TokenSpan span, TableId of) {
    return ColumnEdits.namesInParentheses(text, span).stream()
        .filter(name -> isExcluded(of, name))
        .findFirst()
        .orElse(null);
  }

  /** A clause may use the name that a column has before the statement, or after it. */
  private boolean isExcluded(TableId of, String column) {
    return before.excludes(of, column) || after.excludes(of.equals(table) ? renamed : of, column);
  }

  private String name(TokenSpan span, int index) {
    return text.name(span.offset() + index);
  }
}
