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
 * Judges by the sinks' stored state whether their target holds all of their tables. A config that
 * withholds something is refused too. One that does not proves nothing, since it may not be the
 * running one, or may not have taken effect yet. It needs no admin's account.
 */
public record Coverage(Migration migration, List<SinkSnapshot> snapshots) {
  /** Before the cut-over's own checksum pass, a table need only be copied. */
  Check beforePass() {
    return check(table -> table.copying() || table.diverged());
  }

  Check afterPass() {
    return check(table -> !table.verified());
  }

  /** Checks only that the stored objects will find their tables. */
  public Check names() {
    Check check = new Check("The target's tables have their databases' names and their own");
    snapshots.forEach(snapshot -> requireNames(check, snapshot));
    return check;
  }

  private Check check(Predicate<TableStatus> unfit) {
    Check check = new Check("The target has every column and row of its tables");
    for (SinkSnapshot snapshot : snapshots) {
      Migration.Pair pair =
          migration.pairs().stream()
              .filter(each -> each.sink().equals(snapshot.sink()))
              .findAny()
              .orElseThrow();
      requireWhole(check, pair.source(), snapshot);
      requireNames(check, snapshot);
      List<TableStatus> tables =
          snapshot.replicated().stream()
              .filter(table -> !migration.copied().contains(table.source()))
              .toList();
      tables.stream().filter(unfit).map(Coverage::unverified).forEach(check::refuse);
      if (!targets(tables).equals(targets(pair.tables()))) {
        check.refuse(
            "The tables of %s have changed since the command began. Run it again.", pair.sink());
      }
    }
    return check;
  }

  private static void requireWhole(Check check, Connector source, SinkSnapshot snapshot) {
    Connector sink = snapshot.sink();
    if (!snapshot.whole()
        || !sink.shape().equals(Shape.WHOLE)
        || !source.shape().equals(Shape.WHOLE)) {
      check.refuse(
          "The target of %s lacks columns or rows, because of a column list or a row.filter"
              + " that is set, or was until a moment ago. Remove those from both running"
              + " connectors and run lockstep wait, or cut over to a full target.",
          sink);
    } else if (!snapshot.listed()) {
      check.refuse("The %s waits for the source's list of tables. Run lockstep wait.", sink);
    }
  }

  private void requireNames(Check check, SinkSnapshot snapshot) {
    snapshot.replicated().stream()
        .filter(table -> !migration.rename().apply(table.source()).equals(table.target()))
        .findFirst()
        .ifPresent(
            table ->
                check.refuse(
                    "The %s writes %s to %s, but by the sinks' database.rename, views, routines and"
                        + " triggers would look for %s. Give the config that the sink runs with, or"
                        + " release a sink that has table.rename or keeps a second copy of a"
                        + " database.",
                    snapshot.sink(),
                    table.source(),
                    table.target(),
                    migration.rename().apply(table.source())));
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
