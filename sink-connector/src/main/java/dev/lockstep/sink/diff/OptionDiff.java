package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.Canonical;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.value.Collation;
import dev.lockstep.sink.diff.Findings.Stage;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** Compares two tables' options, comments and partitioning. */
final class OptionDiff {
  private static final String COMMENT = "COMMENT";

  private OptionDiff() {}

  static void compareEngineAndCollation(CreateTable wanted, CreateTable actual, Findings findings) {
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

  /** Returns the clause that fixes the partitioning; empty if it agrees. */
  static String comparePartitioning(CreateTable wanted, CreateTable actual, Findings findings) {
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

  /**
   * Replaces the storage options and comments that the target still has from the source's {@code
   * earlier} table. Any other was set by the target's owner, and stays.
   */
  static void compareInherited(
      CreateTable wanted, CreateTable actual, CreateTable earlier, Findings findings) {
    Map<String, String> want = optionsOf(wanted);
    Map<String, String> have = optionsOf(actual);
    Map<String, String> had = optionsOf(earlier);
    Set<String> names = new TreeSet<>(want.keySet());
    names.addAll(have.keySet());
    for (String name : names) {
      if (Objects.equals(have.get(name), had.get(name))
          && !Objects.equals(have.get(name), want.get(name))) {
        findings.align(
            Stage.INDEXES_AND_OPTIONS, want.getOrDefault(name, name + "=" + unset(name)));
      }
    }
    for (ColumnClause column : wanted.columns()) {
      String comment = commentOf(actual, column);
      if (comment.equals(commentOf(earlier, column))
          && !comment.equals(commentOf(wanted, column))) {
        findings.align(Stage.COLUMN_COMMENTS, "MODIFY " + column.sql(false));
      }
    }
  }

  private static Map<String, String> optionsOf(CreateTable table) {
    Map<String, String> options = new HashMap<>();
    Definitions.plainOptions(table)
        .forEach(option -> options.put(TokenSpan.of(option).keyword(0), option));
    return options;
  }

  private static String unset(String option) {
    return option.equals(COMMENT)
        ? "''"
        : option.equals("ROW_FORMAT") || option.startsWith("STATS_") ? "DEFAULT" : "0";
  }

  private static String commentOf(CreateTable table, ColumnClause column) {
    return table
        .column(column.name())
        .map(found -> found.attributes().get(COMMENT))
        .map(TokenSpan::toString)
        .orElse("");
  }
}
