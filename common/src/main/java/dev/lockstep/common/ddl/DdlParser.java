package dev.lockstep.common.ddl;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.Statement.TableDdl.Kind;
import dev.lockstep.common.ddl.Statement.TableDdl.Rename;
import dev.lockstep.common.ddl.StatementText.TableName;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables in table DDL. The source has accepted the statement and the target parses it
 * again, so only what can name a table has to be understood.
 */
final class DdlParser {
  /**
   * A sink renames a marker table of its own in each RENAME TABLE that it replays. That step is no
   * part of the source's statement, and would keep the next sink of a chain from replaying it.
   */
  private static final Pattern SINKS_MARKER = Pattern.compile("lockstep_t[io]ck_[0-9a-f]{32}");

  private final StatementText text;
  private final TokenSpan all;
  private final List<TableName> names = new ArrayList<>();
  private final Set<TableId> tables = new LinkedHashSet<>();
  private final List<Rename> renames = new ArrayList<>();
  private List<TokenSpan> definitions = List.of();
  private TokenSpan clauses;
  private @Nullable TableId like;
  private @Nullable TableId exchangedWith;
  private boolean ifNotExists;
  private int at;

  private DdlParser(StatementText text) {
    this.text = text;
    this.all = text.all();
    this.clauses = all.from(all.size());
  }

  /** Throws {@link MalformedSql} for anything but table DDL. */
  static ParsedDdl parse(StatementText text, List<ColumnDefinition> before) {
    DdlParser parser = new DdlParser(text);
    return parser.result(parser.statement(), before);
  }

  private Kind statement() {
    if (accept("CREATE", "TABLE")) {
      create();
      return Kind.CREATE;
    }
    if (accept("ALTER", "TABLE")) {
      alter();
      return Kind.ALTER;
    }
    if (accept("TRUNCATE", "TABLE") || accept("TRUNCATE")) {
      table();
      require(at == all.size());
      return Kind.TRUNCATE;
    }
    if (accept("DROP", "TABLE") || accept("DROP", "TABLES")) {
      accept("IF", "EXISTS");
      do {
        table();
      } while (accept(","));
      require(at == all.size() || (all.isAny(at, "RESTRICT", "CASCADE") && at + 1 == all.size()));
      return Kind.DROP;
    }
    if (accept("RENAME", "TABLE") || accept("RENAME", "TABLES")) {
      do {
        Rename step = renameStep();
        if (renames.isEmpty() || !SINKS_MARKER.matcher(step.from().name()).matches()) {
          renames.add(step);
          tables.addAll(List.of(step.from(), step.to()));
        }
      } while (accept(","));
      require(at == all.size());
      return Kind.RENAME;
    }
    index();
    return Kind.ALTER;
  }

  private Rename renameStep() {
    TableId from = name();
    require(accept("TO"));
    return new Rename(from, name());
  }

  private void create() {
    ifNotExists = accept("IF", "NOT", "EXISTS");
    table();
    boolean enclosed = accept("(", "LIKE");
    if (enclosed || accept("LIKE")) {
      like = name();
      require((!enclosed || accept(")")) && at == all.size());
      return;
    }
    require(all.at(at, "("));
    TokenSpan list = all.inside(at);
    definitions = list.items();
    clauses = all.from(all.skip(at));
  }

  private void alter() {
    TableId table = table();
    clauses = all.from(at);
    for (TokenSpan clause : clauses.items()) {
      at = clause.offset();
      if (accept("RENAME") && !all.isAny(at, "COLUMN", "INDEX", "KEY")) {
        at += all.isAny(at, "TO", "AS", "=") ? 1 : 0;
        // Of several RENAME clauses the server obeys the last.
        renames.clear();
        TableId to = name();
        if (!to.equals(table)) {
          renames.add(new Rename(table, to));
        }
      } else if (accept("EXCHANGE", "PARTITION")) {
        at++;
        require(accept("WITH", "TABLE"));
        exchangedWith = table();
      }
    }
    renames.forEach(rename -> tables.add(rename.to()));
  }

  private void index() {
    require(all.isAny(0, "CREATE", "DROP"));
    at = all.isAny(1, "UNIQUE", "FULLTEXT", "SPATIAL") ? 2 : 1;
    require(accept("INDEX") && all.isName(at));
    at++;
    at += all.isAny(at, "USING", "TYPE") ? 2 : 0;
    require(accept("ON"));
    table();
    clauses = all.from(at);
  }

  private ParsedDdl result(Kind kind, List<ColumnDefinition> before) {
    List<TableName> parents =
        all.indexes()
            .filter(i -> all.at(i, "REFERENCES"))
            .mapToObj(i -> text.table(i + 1, names.get(0).id().database()))
            .toList();
    List<TokenSpan> items = clauses.items();
    DdlAnalysis analysis = new DdlAnalysis(text, names.get(0).id(), before);
    if (kind == Kind.CREATE) {
      analysis.create(definitions, clauses);
    } else if (all.at(0, "ALTER")) {
      items.forEach(analysis::alter);
    }
    TableDdl ddl =
        new TableDdl(
            kind,
            List.copyOf(tables),
            renames,
            like,
            exchangedWith,
            ifNotExists,
            analysis.renamesColumn(),
            kind == Kind.DROP || kind == Kind.TRUNCATE || analysis.destructive(),
            kind != Kind.RENAME
                && renames.isEmpty()
                && exchangedWith == null
                // With a second clause, another column may take the old name, so a rerun would
                // rename it.
                && (!analysis.renamesColumn() || items.size() == 1),
            kind == Kind.DROP || kind == Kind.RENAME || analysis.replayable());
    return new ParsedDdl(
        text, ddl, names, parents, definitions, clauses, analysis.remade(), analysis.numbered());
  }

  private TableId table() {
    TableId table = name();
    tables.add(table);
    return table;
  }

  private TableId name() {
    TableName name = text.table(at);
    require(!all.isAny(name.to(), "."));
    names.add(name);
    at = name.to();
    return name.id();
  }

  private boolean accept(String... sequence) {
    boolean found = all.at(at, sequence);
    at += found ? sequence.length : 0;
    return found;
  }

  private static void require(boolean grammatical) {
    if (!grammatical) {
      throw MalformedSql.unknownGrammar();
    }
  }
}
