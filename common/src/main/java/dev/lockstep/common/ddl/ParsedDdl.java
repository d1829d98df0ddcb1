package dev.lockstep.common.ddl;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.StatementText.TableName;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One statement of table DDL, with its tokens and with what its clauses do.
 *
 * @param names every table name but those after REFERENCES
 * @param parents the tables after REFERENCES
 * @param definitions the columns and keys of a CREATE TABLE
 * @param clauses what follows the definitions, or the table's name if there are no definitions
 * @param remade the columns that an ALTER drops, renames or defines anew, by their old names
 * @param numbered those of them that it gives AUTO_INCREMENT, which numbers their NULLs and zeros
 */
public record ParsedDdl(
    StatementText text,
    TableDdl ddl,
    List<TableName> names,
    List<TableName> parents,
    List<TokenSpan> definitions,
    TokenSpan clauses,
    List<String> remade,
    List<String> numbered) {
  /** The words with which a definition of anything but a column begins. */
  private static final String[] KEYS =
      "CONSTRAINT PRIMARY UNIQUE KEY INDEX FULLTEXT SPATIAL FOREIGN CHECK".split(" ");

  /** For a statement that {@link Statements#classify} has taken for table DDL. */
  public static ParsedDdl of(LoggedStatement resolved) {
    return of(new StatementText(resolved));
  }

  public static ParsedDdl of(StatementText text) {
    return DdlParser.parse(text, List.of());
  }

  /**
   * The text alone cannot show that a MODIFY leaves a TIMESTAMP's instants alone. Given the table
   * before the statement, {@link TableDdl#replayable} is true more often and spares a copy.
   */
  public static ParsedDdl of(LoggedStatement resolved, TableDefinition before) {
    return DdlParser.parse(new StatementText(resolved), before.columns());
  }

  /** Whether an index or a constraint begins here, and not a column. */
  public static boolean isKey(TokenSpan clause, int at) {
    return clause.isAny(at, KEYS);
  }

  /** What follows the verb of a clause on a column, and the optional word COLUMN. */
  public static TokenSpan object(TokenSpan clause) {
    return clause.from(clause.at(1, "COLUMN") ? 2 : 1);
  }

  /** The columns and keys that a clause adds: none, one, or a list in parentheses. */
  public static List<TokenSpan> added(TokenSpan clause) {
    if (!clause.at(0, "ADD") || clause.at(1, "PARTITION")) {
      return List.of();
    }
    TokenSpan added = object(clause);
    return added.at(0, "(") ? added.inside(0).items() : List.of(added);
  }

  /** The names of the columns that a CREATE TABLE lists. */
  public List<String> definedColumns() {
    return definitions.stream()
        .filter(definition -> !isKey(definition, 0))
        .map(definition -> text.name(definition, 0))
        .toList();
  }

  /** The clauses of an ALTER TABLE; none for any other statement. */
  public List<TokenSpan> alterations() {
    return text.all().at(0, "ALTER") ? clauses.items() : List.of();
  }

  /** The tables that the statement's foreign keys refer to. */
  public List<TableId> parentIds() {
    return parents.stream().map(TableName::id).toList();
  }

  /** Where the statement names an index or a constraint that it drops, renames or alters. */
  public IntStream keysReferredTo() {
    TokenSpan all = text.all();
    return all.indexes()
        .filter(i -> all.isAny(i, "DROP", "RENAME", "ALTER"))
        .filter(i -> isKey(all, i + 1) && !all.at(i + 1, "PRIMARY"))
        .map(i -> i + (all.at(i + 1, "FOREIGN") ? 3 : 2))
        .filter(all::isName);
  }

  /**
   * Whether the statement may change the values of these columns. A generated column may change
   * with any other, and one that the definition lacks may be generated.
   */
  public boolean mayChange(List<String> columns, TableDefinition table) {
    boolean converts = alterations().stream().anyMatch(clause -> clause.at(0, "CONVERT"));
    return (converts || !remade.isEmpty())
        && columns.stream()
            .anyMatch(
                name ->
                    remade.stream().anyMatch(name::equalsIgnoreCase)
                        || table.columns().stream()
                            .filter(column -> column.name().equalsIgnoreCase(name))
                            .allMatch(c -> c.generated() || (converts && c.collation() != null)));
  }

  /**
   * Whether the statement may change the rows' key order, even if the key's names and types stay
   * the same: an ENUM's labels can be reordered, and another column can take over a name.
   */
  public boolean mayReorderKey(TableDefinition before) {
    return mayChange(before.key().stream().map(KeyPart::column).toList(), before);
  }

  /**
   * Whether an ALTER only adds, drops or renames indexes that neither identify rows nor keep any
   * out that the source has. A target that leaves such a statement out can go on applying the
   * table's changes.
   */
  public boolean changesOnlyIndexes(TableDefinition before) {
    CreateTable table = CreateTableParser.parse(before);
    return (text.all().at(0, "ALTER") ? alterations().stream() : Stream.of(text.all()))
        .allMatch(
            clause ->
                switch (clause.keyword(0)) {
                  case "ALGORITHM", "LOCK" -> true;
                  case "ADD", "CREATE" ->
                      clause.isAny(1, "INDEX", "KEY", "FULLTEXT", "SPATIAL")
                          || (clause.at(1, "UNIQUE") && table.hasPrimaryKey());
                  case "DROP", "RENAME", "ALTER" ->
                      clause.isAny(1, "INDEX", "KEY") && !isUnique(table, text.name(clause, 2));
                  default -> false;
                });
  }

  private static boolean isUnique(CreateTable table, String name) {
    return table.indexes().stream()
        .anyMatch(index -> index.isUnique() && index.name().equalsIgnoreCase(name));
  }
}
