package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges by the sinks' stored state whether a target can stand in for its source. */
record CompletenessCheck(PromotionOptions options) {
  Check check(List<SinkSnapshot> sinks) {
    Check check = new Check("The target has every column and row of its tables");
    for (SinkSnapshot snapshot : sinks) {
      checkShape(check, snapshot);
    }
    List<TableStatus> tables = sinks.stream().flatMap(sink -> sink.replicated().stream()).toList();
    checkTables(check, tables);
    return check;
  }

  /** Whether the sinks still have the tables that the migration knows of. */
  static boolean hasSameTables(Migration migration, List<SinkSnapshot> sinks) {
    return targets(migration.tables().stream())
        .equals(targets(sinks.stream().flatMap(sink -> sink.owned().stream())));
  }

  private static Set<TableId> targets(Stream<TableStatus> tables) {
    return tables.map(TableStatus::target).collect(Collectors.toSet());
  }

  private static void checkShape(Check check, SinkSnapshot snapshot) {
    Connector sink = snapshot.sink();
    if (!snapshot.whole()) {
      check.refuse(
          "The target of %s lacks columns or rows because of a column list or"
              + " a row.filter. Promote a full target.",
          sink);
    } else if (!snapshot.listed()) {
      check.refuse(
          "The %s has not had the source's list of tables, so it is unknown which tables it lacks.",
          sink);
    }
    if (!sink.list(Settings.TABLE_INCLUDE).isEmpty()
        || !sink.list(Settings.TABLE_EXCLUDE).isEmpty()) {
      check.warn("The %s takes only the tables that its table lists select.", sink);
    }
  }

  private void checkTables(Check check, List<TableStatus> tables) {
    for (TableStatus table : tables) {
      String name = table.target().dotted();
      if (!table.copying() && !table.diverged()) {
        continue;
      }
      String state =
          "Table %s is %s, so it may lack rows or have wrong ones.%s"
              .formatted(name, table.state(), table.reason() == null ? "" : " " + table.reason());
      if (options.incomplete().contains(name)) {
        check.warn("%s", state);
      } else {
        check.refuse(
            new Failure(
                Kind.DIVERGED,
                "%s Promote another target, or accept that with --accept-incomplete '%s'",
                state,
                name.replace("'", "'\\''")));
      }
    }
  }
}
