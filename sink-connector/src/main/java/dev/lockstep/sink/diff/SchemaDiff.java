package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.schema.ForeignKeyClause;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.TableDefinition;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a target's table differs from the wanted definition. Both must bear the target's names.
 *
 * <p>A difference <em>counts</em> if rows cannot safely be written in spite of it, and {@link
 * #alter} removes all of those. Comments, storage options, the names of foreign keys, and the order
 * and surplus of non-unique indexes do not count. They can still make a later statement of the
 * source fail or do something else, so the sink removes them too, by {@link #nextAlignment}.
 */
public final class SchemaDiff {
  private static final String GENERATED_KEY = "my_row_id";

  private final CreateTable wanted;
  private final CreateTable actual;
  private final Findings findings = new Findings();
  private final String partitioning;

  /** Whether the columns agree, and the engine, the collation and the partitioning too. */
  private final boolean columnsAgree;

  private final boolean clashesWithOwner;

  /**
   * @param ownIndexes the indexes that the target's owner has added, which stay; with null, every
   *     non-unique one that the source lacks
   * @param earlier the definition of an earlier table of this name. The options and comments that
   *     the target still has of it are replaced; with null, all stay.
   */
  public SchemaDiff(
      TableDefinition wantedDefinition,
      TableDefinition actualDefinition,
      @Nullable List<String> ownIndexes,
      @Nullable TableDefinition earlier) {
    this.wanted = CreateTableParser.parse(wantedDefinition);
    this.actual = CreateTableParser.parse(actualDefinition);
    List<String> droppedColumns = ColumnDiff.compare(wanted, actual, findings);
    OptionDiff.compareEngineAndCollation(wanted, actual, findings);
    partitioning = OptionDiff.comparePartitioning(wanted, actual, findings);
    columnsAgree = findings.differences.isEmpty();
    IndexDiff indexes = new IndexDiff(wanted, actual, droppedColumns, findings);
    clashesWithOwner = indexes.compare(ownIndexes);
    ConstraintDiff.compareChecks(wanted, actual, droppedColumns, findings);
    ConstraintDiff.compareForeignKeys(wanted, actual, findings);
    if (earlier != null) {
      OptionDiff.compareInherited(wanted, actual, CreateTableParser.parse(earlier), findings);
    }
  }

  /** Empty if no difference counts. */
  public static Optional<SchemaDiff> between(TableDefinition wanted, TableDefinition actual) {
    return wanted.equals(actual)
        ? Optional.empty()
        : Optional.of(new SchemaDiff(wanted, actual, null, null))
            .filter(diff -> !diff.findings.differences.isEmpty());
  }

  /**
   * Whether {@link #nextAlignment} alone can give the table the wanted definition.
   *
   * @param keepsRows whether the rows are to stay as they are, which they cannot if other cascades
   *     have acted on them
   */
  public boolean canAlign(boolean keepsRows) {
    return columnsAgree
        && actual.key().map(IndexClause::signature).equals(wanted.key().map(IndexClause::signature))
        && (!keepsRows || foreignKeySignatures(actual).equals(foreignKeySignatures(wanted)));
  }

  private static Set<List<Object>> foreignKeySignatures(CreateTable table) {
    return table.foreignKeys().stream()
        .map(ForeignKeyClause::signature)
        .collect(Collectors.toSet());
  }

  public boolean lacksCheck() {
    return wanted.checks().stream().anyMatch(check -> ConstraintDiff.lacks(actual, check));
  }

  /** Whether an index of the owner's has the name of a different index of the source's. */
  public boolean clashesWithOwner() {
    return clashesWithOwner;
  }

  /**
   * The clauses of the next ALTER TABLE on indexes, constraints, options and comments; none if
   * those are exactly the source's. Compare the table again after running them.
   */
  public List<String> nextAlignment() {
    return findings.stages.values().stream().findFirst().orElse(List.of());
  }

  /** One statement, schema-qualified and ending in a semicolon. */
  public String alter() {
    return "ALTER TABLE " + actual.id() + " " + clauses() + ";";
  }

  /** What follows the table's name in {@link #alter}. */
  public String clauses() {
    // The partitioning clause comes last, and without a comma.
    return (String.join(", ", findings.fixes) + " " + partitioning).strip();
  }

  /** The refusal's text, with the statement on its last line. */
  public String message() {
    return message(List.of());
  }

  /**
   * The same, for a target on which these variables demand a primary key. They reject the statement
   * if it leaves the table without one, or alters a generated invisible key.
   */
  public String message(List<String> keyRules) {
    boolean rejected = !wanted.hasPrimaryKey() || wanted.column(GENERATED_KEY).isPresent();
    String settings =
        keyRules.stream()
            .filter(rule -> rejected)
            .map(rule -> "SET SESSION " + rule + " = OFF; ")
            .collect(Collectors.joining());
    return "Target table %s differs from the source: %s.\nNothing was written. Run this on the target, then restart the task:\n%s%s"
        .formatted(actual.id(), String.join("; ", findings.differences), settings, alter());
  }

  @Override
  public String toString() {
    return message();
  }
}
