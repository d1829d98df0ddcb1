package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.Canonical;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import java.util.List;
import java.util.Optional;

/**
 * How a target's table differs from the source's, and the statement that makes them agree.
 * Comments, storage options, foreign keys' names and a target's extra non-unique indexes do not
 * count.
 */
public final class SchemaDiff {
  private final TableId table;
  private final List<String> differences;
  private final String clauses;

  private SchemaDiff(TableId table, List<String> differences, String clauses) {
    this.table = table;
    this.differences = List.copyOf(differences);
    this.clauses = clauses;
  }

  /** Empty when the tables agree. Both definitions must bear the target's names. */
  public static Optional<SchemaDiff> between(TableDefinition wanted, TableDefinition actual) {
    return wanted.equals(actual)
        ? Optional.empty()
        : between(CreateTableParser.parse(wanted), CreateTableParser.parse(actual));
  }

  static Optional<SchemaDiff> between(CreateTable wanted, CreateTable actual) {
    Findings findings = new Findings();
    List<String> droppedColumns = ColumnDiff.compare(wanted, actual, findings);
    IndexDiff.compare(wanted, actual, droppedColumns, findings);
    ConstraintDiff.compareChecks(wanted, actual, droppedColumns, findings);
    ConstraintDiff.compareForeignKeys(wanted, actual, findings);
    compareOptions(wanted, actual, findings);
    String partitioning = comparePartitioning(wanted, actual, findings);
    if (findings.differences().isEmpty()) {
      return Optional.empty();
    }
    // The partitioning clause comes last, and without a comma.
    String clauses = (String.join(", ", findings.clauses()) + " " + partitioning).strip();

    return Optional.of(new SchemaDiff(actual.id(), findings.differences(), clauses));
  }

  private static void compareOptions(CreateTable wanted, CreateTable actual, Findings findings) {
    if (!wanted.engine().equalsIgnoreCase(actual.engine())) {
      findings.differ("its engine is " + actual.engine() + ", not " + wanted.engine());
      findings.fix("ENGINE=" + wanted.engine());
    }
    Collation collation = wanted.collation();
    if (collation != null && !collation.equals(actual.collation())) {
      findings.differ("its default collation is " + actual.collation() + ", not " + collation);
      findings.fix(CreateTable.defaultCollation(collation));
    }
  }

  private static String comparePartitioning(
      CreateTable wanted, CreateTable actual, Findings findings) {
    TokenSpan want = wanted.partitioning();
    if (Canonical.partitioning(want).equals(Canonical.partitioning(actual.partitioning()))) {
      return "";
    }
    if (want.size() == 0) {
      findings.differ("it is partitioned, unlike the source");
      return "REMOVE PARTITIONING";
    }
    findings.differ(
        actual.partitioning().size() == 0 ? "it is not partitioned" : "its partitioning differs");
    return want.toString();
  }

  /** One statement, schema-qualified and ending in a semicolon. */
  public String alter() {
    return "ALTER TABLE " + table + " " + clauses + ";";
  }

  /** What follows the table's name in {@link #alter}. */
  public String clauses() {
    return clauses;
  }

  /** The refusal's text, with the statement on its last line. */
  public String message() {
    return "Target table "
        + table
        + " differs from the source: "
        + String.join("; ", differences)
        + ".\nNothing was written. Run this on the target, then restart the task:\n"
        + alter();
  }

  @Override
  public String toString() {
    return message();
  }
}
