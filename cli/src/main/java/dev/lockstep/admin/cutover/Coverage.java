package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.function.Predicate;

/**
 * Judges by a sink's stored state whether its target holds all of its tables. A config that
 * withholds something is refused too. One that does not proves nothing, since it may not be the
 * running one, or may not have taken effect yet.
 */
record Coverage(Migration migration, SinkSnapshot snapshot) {

  /** Before the cut-over's own checksum pass, a table need only be copied. */
  Check beforePass() {
    return check(table -> table.copying() || table.diverged());
  }

  Check afterPass() {
    return check(table -> !table.verified());
  }

  private Check check(Predicate<TableStatus> unfit) {
    Connector sink = migration.sink();
    Check check = new Check("The target has every column and row of its tables");
    if (!snapshot.whole()
        || !sink.shape().equals(Shape.WHOLE)
        || !migration.source().shape().equals(Shape.WHOLE)) {
      check.refuse(
          "The target of %s lacks columns or rows, because of a column list or a row.filter"
              + " that is set, or was until a moment ago. Remove those from both running"
              + " connectors and run lockstep wait, or cut over to a full target.",
          sink);
    } else if (!snapshot.listed()) {
      check.refuse("The %s waits for the source's list of tables. Run lockstep wait.", sink);
    }
    snapshot.replicated().stream()
        .filter(table -> !migration.rename().apply(table.source()).equals(table.target()))
        .findFirst()
        .ifPresent(
            table ->
                check.refuse(
                    "The %s writes %s to %s, which the database.rename of its config does not"
                        + " explain, so views, routines and triggers would not find the table. Give"
                        + " the config that the sink runs with, or cut over to a target without"
                        + " table.rename.",
                    sink, table.source(), table.target()));
    snapshot.replicated().stream().filter(unfit).map(Coverage::unverified).forEach(check::refuse);
    if (!targets(snapshot.replicated()).equals(targets(migration.tables()))) {
      check.refuse("The sink's tables have changed since the command began. Run it again.");
    }
    return check;
  }

  private static Failure unverified(TableStatus table) {
    if (table.setAside()) {
      return new Failure(
          Kind.DIVERGED, "Table %s is not being replicated. %s", table.target(), table.reason());
    }
    return new Failure(
        Kind.DIVERGED,
        "Table %s is %s, not verified. %s",
        table.target(),
        table.state(),
        table.diverged()
            ? table.reason()
                + " lockstep diff names the rows, and checksum.on.mismatch=repair mends them."
            : "Run lockstep wait, then this command again.");
  }

  private static List<TableId> targets(List<TableStatus> tables) {
    return tables.stream().map(TableStatus::target).toList();
  }
}
