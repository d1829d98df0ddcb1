package dev.lockstep.sink.diff;

import java.util.ArrayList;
import java.util.List;

/** The differences found so far, and the clauses of the ALTER TABLE that removes them. */
record Findings(List<String> differences, List<String> clauses) {
  Findings() {
    this(new ArrayList<>(), new ArrayList<>());
  }

  void differ(String difference) {
    differences.add(difference);
  }

  void fix(String clause) {
    clauses.add(clause);
  }
}
