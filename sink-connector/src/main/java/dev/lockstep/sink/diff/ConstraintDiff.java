package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.Canonical;
import dev.lockstep.common.schema.CheckClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.ForeignKeyClause;
import dev.lockstep.common.table.Names;
import dev.lockstep.sink.diff.Findings.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Compares two tables' checks and foreign keys. */
final class ConstraintDiff {
  private static final int STEM_LENGTH = 60;

  private ConstraintDiff() {}

  static void compareChecks(
      CreateTable wanted, CreateTable actual, List<String> droppedColumns, Findings findings) {
    for (CheckClause check : actual.checks()) {
      boolean extra = lacks(wanted, check);
      if (extra) {
        findings.differ(check + " is not on the source");
      }
      if (extra || droppedColumns.stream().anyMatch(check.condition()::usesColumn)) {
        findings.change(Stage.DROP_CONSTRAINTS, "DROP CHECK " + Names.quote(check.name()), true);
      }
    }
    for (CheckClause check : wanted.checks()) {
      boolean missing = lacks(actual, check);
      if (missing) {
        findings.differ(check + " is missing");
      }
      if (missing || droppedColumns.stream().anyMatch(check.condition()::usesColumn)) {
        findings.change(Stage.ADD_CONSTRAINTS, "ADD " + check, true);
      }
    }
  }

  static boolean lacks(CreateTable table, CheckClause check) {
    String form = Canonical.of(check.clause());
    return table.checks().stream().noneMatch(other -> Canonical.of(other.clause()).equals(form));
  }

  /**
   * A key that differs only in its name does not count, since one statement cannot drop a foreign
   * key and add one of the same name.
   */
  static void compareForeignKeys(CreateTable wanted, CreateTable actual, Findings findings) {
    List<ForeignKeyClause> missing = new ArrayList<>(wanted.foreignKeys());
    List<ForeignKeyClause> surplus = new ArrayList<>();
    for (ForeignKeyClause key : actual.foreignKeys()) {
      if (!missing.removeIf(
          other ->
              other.name().equalsIgnoreCase(key.name())
                  && other.signature().equals(key.signature()))) {
        surplus.add(key);
      }
    }
    missing.forEach(key -> findings.align(Stage.ADD_CONSTRAINTS, "ADD " + key.sql(null)));
    for (ForeignKeyClause key : surplus) {
      int misnamed =
          missing.stream().map(ForeignKeyClause::signature).toList().indexOf(key.signature());
      if (misnamed >= 0) {
        missing.remove(misnamed);
      } else {
        findings.differ(key.sql(null) + " is not on the source");
      }
      findings.change(
          Stage.DROP_CONSTRAINTS, "DROP FOREIGN KEY " + Names.quote(key.name()), misnamed < 0);
    }
    for (ForeignKeyClause key : missing) {
      findings.differ(key.sql(null) + " is missing");
      findings.fix("ADD " + key.named(freeName(key.name(), wanted, actual)).sql(null));
    }
  }

  /** The name, with a number if the target has a foreign key of that name already. */
  private static String freeName(String name, CreateTable wanted, CreateTable actual) {
    if (!isTaken(name, actual.foreignKeys().stream())) {
      return name;
    }
    String stem = name.substring(0, Math.min(name.length(), STEM_LENGTH)) + "_";
    int suffix = 2;
    while (isTaken(
        stem + suffix,
        Stream.concat(wanted.foreignKeys().stream(), actual.foreignKeys().stream()))) {
      suffix++;
    }
    return stem + suffix;
  }

  private static boolean isTaken(String name, Stream<ForeignKeyClause> keys) {
    return keys.anyMatch(key -> key.name().equalsIgnoreCase(name));
  }
}
