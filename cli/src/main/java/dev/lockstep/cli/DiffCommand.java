package dev.lockstep.cli;

import dev.lockstep.admin.Words;
import dev.lockstep.admin.diff.Diff;
import dev.lockstep.admin.diff.TableDifferences;
import dev.lockstep.cli.io.Exit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep diff}. */
@Command(
    name = "diff",
    description = "Name the rows that differ from the source's. It changes nothing.")
final class DiffCommand extends Subcommand {
  @Parameters(paramLabel = "TABLE", description = "db.table, or a table's name. By default, all.")
  List<String> tables = new ArrayList<>();

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "Name at most N rows of each table, and count the rest. By default 1000.")
  int limit = 1000;

  @Mixin WaitOptions waiting = new WaitOptions();

  @Override
  Exit run() throws InterruptedException, SQLException {
    List<TableDifferences> all =
        new Diff(cluster(), waiting.poller(terminal), limit).run(tables, this::show);
    return json(Map.of("tables", all), Exit.highest(all, DiffCommand::exit));
  }

  private static Exit exit(TableDifferences table) {
    if (table.differs()) {
      return Exit.DIVERGED;
    }
    return table.fullyCompared() ? Exit.OK : Exit.ERROR;
  }

  private void show(TableDifferences table) {
    String name = "%s: %s.%s ".formatted(table.sink(), table.database(), table.table());
    table.rows().forEach(row -> print(name + Words.of(row.kind()) + " " + row.key()));
    print(name + summary(table));
    if (!table.withheld().isEmpty()) {
      print(
          name
              + "was compared without what the target lacks: "
              + String.join(", ", table.withheld()));
    }
  }

  private static String summary(TableDifferences table) {
    String untold = Words.count(table.unsettled(), "row") + " changed too often to tell";
    if (table.error() != null) {
      return "not compared: " + table.error();
    } else if (table.differs()) {
      return "differs: %d missing, %d extra, %d changed%s"
          .formatted(
              table.missing(),
              table.extra(),
              table.changed(),
              table.fullyCompared() ? "" : "; " + untold);
    }
    return table.fullyCompared()
        ? "equal"
        : "not fully compared: %s, and no other row differs. Run it again at a quieter time."
            .formatted(untold);
  }
}
