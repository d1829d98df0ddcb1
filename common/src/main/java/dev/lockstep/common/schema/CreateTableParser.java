package dev.lockstep.common.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.Token.Kind;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a CREATE TABLE in the form that SHOW CREATE TABLE prints, and refuses anything more. */
public final class CreateTableParser {
  private static final List<String> INDEXES =
      List.of("PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL");
  private static final List<String> PORTABLE_OPTIONS =
      List.of(
          "ROW_FORMAT",
          "KEY_BLOCK_SIZE",
          "STATS_PERSISTENT",
          "STATS_AUTO_RECALC",
          "STATS_SAMPLE_PAGES",
          "MIN_ROWS",
          "MAX_ROWS",
          "AVG_ROW_LENGTH",
          "COMMENT");

  /** MySQL ends a number such as {@code 1e1} at a letter, so a keyword can hide behind one. */
  private static final Pattern STARTS_QUERY = Pattern.compile("(?i)(\\d[\\de]*)?(select|table)");

  private CreateTableParser() {}

  /** Parses a definition that {@link Catalog} has made, in which every collation is named. */
  public static CreateTable parse(TableDefinition definition) {
    return parse(
        definition.id(),
        definition.create(),
        charset -> {
          throw new Refusal("a character set stands without its collation");
        });
  }

  /** The name in the statement is ignored. {@code primary} gives a charset's default collation. */
  public static CreateTable parse(TableId id, String sql, Function<String, Collation> primary) {
    try {
      return read(id, TokenSpan.of(sql), primary);
    } catch (Refusal e) {
      throw new Refusal(
          ("The definition of %s is not one plain CREATE TABLE (%s). Nothing was run. Check that"
                  + " only a Lockstep source writes to the topic, or exclude the table.")
              .formatted(id, e.getMessage()),
          e);
    }
  }

  private static CreateTable read(TableId id, TokenSpan all, Function<String, Collation> primary) {
    int open = all.at(3, ".") ? 5 : 3;
    if (!all.at(0, "CREATE", "TABLE") || !all.at(open, "(")) {
      throw new Refusal("it does not start as one");
    }
    requirePlain(all.from(2));
    TokenSpan tail = all.from(all.skip(open));
    int partitionBy = tail.find("PARTITION", "BY");
    TokenSpan options = tail.slice(0, partitionBy < 0 ? tail.size() : partitionBy);
    Collation collation = collation(options, primary);
    String engine = word(options, "ENGINE");

    List<ColumnClause> columns = new ArrayList<>();
    List<IndexClause> indexes = new ArrayList<>();
    List<ForeignKeyClause> foreignKeys = new ArrayList<>();
    List<CheckClause> checks = new ArrayList<>();
    for (TokenSpan clause : all.inside(open).items()) {
      if (clause.at(0, "CONSTRAINT") && clause.at(2, "FOREIGN", "KEY")) {
        foreignKeys.add(ForeignKeyClause.parse(clause, id.database()));
      } else if (clause.at(0, "CONSTRAINT") && clause.at(2, "CHECK", "(")) {
        checks.add(new CheckClause(clause));
      } else if (INDEXES.stream().anyMatch(clause.get(0)::is)) {
        indexes.add(new IndexClause(clause));
      } else if (clause.get(0).isName() && !clause.at(0, "LIKE") && !clause.at(0, "CONSTRAINT")) {
        columns.add(ColumnClause.parse(clause, collation, primary));
      } else {
        throw new Refusal("a clause is neither a column, a key nor a check");
      }
    }
    return new CreateTable(
        id,
        columns,
        indexes,
        foreignKeys,
        checks,
        engine == null ? "InnoDB" : engine,
        collation,
        portable(options),
        tail.from(options.size())
            .withoutOptions("TABLESPACE", "DATA DIRECTORY", "INDEX DIRECTORY"));
  }

  /** Refuses what could begin a second statement, or a query that fills the table. */
  public static void requirePlain(TokenSpan afterCreateTable) {
    for (int i = 0; i < afterCreateTable.size(); i++) {
      Token token = afterCreateTable.get(i);
      if (token.is(";")) {
        throw new Refusal("it holds a second statement");
      }
      if ((token.kind() == Kind.WORD && STARTS_QUERY.matcher(token.value()).matches())
          || (token.is("ROW") && afterCreateTable.at(i + 1, "("))) {
        throw new Refusal("it holds a query");
      }
    }
  }

  private static @Nullable Collation collation(
      TokenSpan options, Function<String, Collation> primary) {
    String named = word(options, "COLLATE");
    if (named != null) {
      return Collation.named(named);
    }
    String charset = word(options, "CHARSET");
    return charset == null ? null : primary.apply(charset);
  }

  private static @Nullable String word(TokenSpan options, String name) {
    int at = options.find(name, "=");
    return at < 0 ? null : options.word(at + 2);
  }

  private static List<String> portable(TokenSpan options) {
    List<String> kept = new ArrayList<>();
    for (int i = 0; i + 2 < options.size(); i++) {
      if (options.at(i + 1, "=") && PORTABLE_OPTIONS.stream().anyMatch(options.get(i)::is)) {
        kept.add(options.slice(i, i + 3).toString());
      } else if (options.at(i, "ENCRYPTION", "=")
          && options.get(i + 2).value().equalsIgnoreCase("Y")) {
        // 'N' is left out, so that a target which encrypts by default still does.
        kept.add(CreateTable.ENCRYPTED);
      }
    }
    return kept;
  }
}
