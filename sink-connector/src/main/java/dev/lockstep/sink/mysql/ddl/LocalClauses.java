package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.TokenEdits;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;

/** Takes out the clauses that concern the source's disks and load, not the table's contents. */
final class LocalClauses {
  /** The ALTER clauses that are not table options, and in which any word may be an identifier. */
  private static final String[] COMMANDS =
      "ADD DROP MODIFY CHANGE ALTER RENAME DISCARD IMPORT".split(" ");

  private final TokenEdits edits;

  private LocalClauses(TokenEdits edits) {
    this.edits = edits;
  }

  static void remove(StatementText text, TokenSpan clauses, TokenEdits edits) {
    LocalClauses local = new LocalClauses(edits);
    if (!text.all().at(1, "TABLE")) {
      clauses.outermost().forEach(i -> local.method(clauses, i));
      return;
    }
    boolean inNameList = false;
    for (TokenSpan clause : clauses.items()) {
      local.method(clause, 0);
      // ORDER BY and the commands on partitions end in a list of names.
      inNameList |= clause.at(0, "ORDER") || clause.at(1, "PARTITION");
      if (!inNameList && !clause.isAny(0, COMMANDS)) {
        local.placement(clause);
      }
      local.partitions(clause, "PARTITION");
    }
    local.strayCommas(clauses);
  }

  /**
   * Resets LOCK and ALGORITHM to DEFAULT, but keeps ALGORITHM=COPY: any server supports it, and it
   * can affect how values are converted.
   */
  private void method(TokenSpan clause, int at) {
    int value = clause.at(at + 1, "=") ? at + 2 : at + 1;
    if (clause.isName(value)
        && (clause.at(at, "LOCK")
            || (clause.at(at, "ALGORITHM")
                && !clause.get(value).value().equalsIgnoreCase("COPY")))) {
      edits.replace(clause, value, "DEFAULT");
    }
  }

  private void partitions(TokenSpan outer, String keyword) {
    for (int opening : outer.outermost().filter(i -> outer.at(i, "(", keyword)).toArray()) {
      for (TokenSpan partition : outer.inside(opening).items()) {
        TokenSpan options = partition.from(2);
        placement(options);
        if (keyword.equals("PARTITION")) {
          partitions(options, "SUBPARTITION");
        }
      }
    }
  }

  private void placement(TokenSpan options) {
    for (int at : options.outermost().toArray()) {
      boolean directory = options.isAny(at, "DATA", "INDEX") && options.at(at + 1, "DIRECTORY");
      if (edits.isRemoved(options, at) || !(directory || options.at(at, "TABLESPACE"))) {
        continue;
      }
      int value = at + (directory ? 2 : 1);
      value += options.at(value, "=") ? 1 : 0;
      if (value < options.size() && options.get(value).kind() != Token.Kind.SYMBOL) {
        edits.remove(options, at, value + 1);
      }
    }
  }

  private void strayCommas(TokenSpan clauses) {
    int[] kept = clauses.outermost().filter(i -> !edits.isRemoved(clauses, i)).toArray();
    boolean follows = false;
    for (int k = 0; k < kept.length; k++) {
      int next = k + 1 < kept.length ? kept[k + 1] : clauses.size();
      if (!clauses.at(kept[k], ",")) {
        follows = true;
      } else if (!follows
          || next == clauses.size()
          || clauses.isAny(next, ",", "PARTITION")
          || clauses.at(next, "REMOVE", "PARTITIONING")) {
        edits.remove(clauses, kept[k], kept[k] + 1);
      }
    }
  }
}
