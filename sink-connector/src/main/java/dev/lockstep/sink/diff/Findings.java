package dev.lockstep.sink.diff;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the comparison of two definitions has found so far. */
final class Findings {
  /**
   * The sink's ALTER statements on a table whose columns agree, in their order. MySQL cannot drop
   * and add one name in one statement, and it renames and replaces indexes as foreign keys come.
   */
  enum Stage {
    DROP_CONSTRAINTS,
    INDEXES_AND_OPTIONS,
    ADD_CONSTRAINTS,
    COLUMN_COMMENTS
  }

  /** The differences that count, in words for an operator. */
  final Set<String> differences = new LinkedHashSet<>();

  /** The clauses of the one ALTER TABLE that removes the differences that count. */
  final Set<String> fixes = new LinkedHashSet<>();

  /** The clauses that make indexes, constraints, options and comments exactly the source's. */
  final Map<Stage, List<String>> stages = new EnumMap<>(Stage.class);

  void differ(String difference) {
    differences.add(difference);
  }

  void fix(String clause) {
    fixes.add(clause);
  }

  void align(Stage stage, String clause) {
    stages.computeIfAbsent(stage, unused -> new ArrayList<>()).add(clause);
  }

  /** Adds a clause to its stage, and to the fixes too if its difference {@code counts}. */
  void change(Stage stage, String clause, boolean counts) {
    align(stage, clause);
    if (counts) {
      fix(clause);
    }
  }
}
