package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;

/** Takes out the clauses that concern the source's disks and load, not the table's contents. */
final class LocalClauses {
  /** The ALTER clauses that are no table options, and in which any word may be a user's name. */
  private static final String[] COMMANDS =
      "ADD DROP MODIFY CHANGE ALTER RENAME DISCARD IMPORT".split(" ");

  private final TokenEdits edits;

  private LocalClauses(TokenEdits edits) {
    this.edits = edits;
  }

  static void remove(StatementText text, TokenSpan clauses, TokenEdits edits) {
    LocalClauses local = new LocalClauses(edits);
    if (!text.all().is(1, "TABLE")) {
      clauses.outermost().forEach(i -> local.method(clauses, i));
      return;
    }
    boolean inNameList = false;
    for (TokenSpan clause : clauses.items()) {
      local.method(clause, clause.from());
      // ORDER BY and the commands on partitions end in a list of names.
      inNameList |= clause.startsWith("ORDER") || clause.is(clause.from() + 1, "PARTITION");
      if (!inNameList && !clause.is(clause.from(), COMMANDS)) {
        local.placement(clause);
      }
      local.partitions(clause, "PARTITION");
    }
    local.strayCommas(clauses);
  }

  /** Any server can honour ALGORITHM=COPY, and it can decide how values are converted. */
  private void method(TokenSpan clause, int at) {
    int value = clause.is(at + 1, "=") ? at + 2 : at + 1;
    if (clause.isName(value)
        && (clause.is(at, "LOCK")
            || (clause.is(at, "ALGORITHM")
                && !clause.tokens().get(value).value().equalsIgnoreCase("COPY")))) {
      edits.replace(value, "DEFAULT");
    }
  }

  private void partitions(TokenSpan outer, String keyword) {
    for (int opening : outer.outermost().filter(i -> outer.reads(i, "(", keyword)).toArray()) {
      for (TokenSpan partition : outer.inside(opening).items()) {
        TokenSpan options = partition.startingAt(partition.from() + 2);
        placement(options);
        if (keyword.equals("PARTITION")) {
          partitions(options, "SUBPARTITION");
        }
      }
    }
  }

  private void placement(TokenSpan options) {
    for (int at : options.outermost().toArray()) {
      boolean directory = options.is(at, "DATA", "INDEX") && options.is(at + 1, "DIRECTORY");
      if (edits.isRemoved(at) || !(directory || options.is(at, "TABLESPACE"))) {
        continue;
      }
      int value = at + (directory ? 2 : 1);
      value += options.is(value, "=") ? 1 : 0;
      if (value < options.to() && options.tokens().get(value).kind() != Token.Kind.SYMBOL) {
        edits.remove(at, value + 1);
      }
    }
  }

  private void strayCommas(TokenSpan clauses) {
    int[] kept = clauses.outermost().filter(i -> !edits.isRemoved(i)).toArray();
    boolean follows = false;
    for (int k = 0; k < kept.length; k++) {
      int next = k + 1 < kept.length ? kept[k + 1] : clauses.to();
      if (!clauses.is(kept[k], ",")) {
        follows = true;
      } else if (!follows
          || next == clauses.to()
          || clauses.is(next, ",", "PARTITION")
          || clauses.reads(next, "REMOVE", "PARTITIONING")) {
        edits.remove(kept[k], kept[k] + 1);
      }
    }
  }
}
