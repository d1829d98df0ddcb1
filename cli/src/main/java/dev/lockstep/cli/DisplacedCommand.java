package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.displaced.Displaced;
import dev.lockstep.cli.io.Exit;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep displaced}. */
@Command(
    name = "displaced",
    description = "List the rows that sinks have saved, or print the SQL that puts them back.")
final class DisplacedCommand extends Subcommand {
  @Parameters(paramLabel = "TABLE", description = "db.table, or a table's name. By default, all.")
  List<String> tables = new ArrayList<>();

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "Only rows saved since then, as in 2h or 2027-01-02T15:00Z.")
  Instant since = Instant.EPOCH;

  @Option(names = "--sql", description = "Print a script for mysql, with the source's names.")
  boolean sql;

  @Option(names = "--overwrite", description = "Have it replace rows that may be newer, too.")
  boolean overwrite;

  @Option(names = "--run-triggers", description = "Have it write to tables with triggers, too.")
  boolean runTriggers;

  @Option(
      names = "--column",
      paramLabel = "OLD=NEW",
      description = "A column that was renamed since. Leave NEW out if it was dropped.")
  Map<String, String> columns = new HashMap<>();

  @Override
  Exit run() throws InterruptedException, SQLException {
    if (sql && options.json()) {
      throw Failure.invalid("--sql prints a script, not JSON. Leave one of the two out.");
    } else if (!sql && (overwrite || runTriggers || !columns.isEmpty())) {
      throw Failure.invalid(
          "--overwrite, --run-triggers and --column shape the script. Add --sql.");
    }
    try (Displaced displaced =
        new Displaced(
            cluster(), new Displaced.Options(tables, since, overwrite, runTriggers, columns))) {
      if (sql) {
        displaced.script(this::printScript, terminal);
        return Exit.OK;
      }
      long rows = displaced.list(this::show);
      print(Words.count(rows, "saved row") + ".");
      return json(Map.of("rows", rows), Exit.OK);
    }
  }

  private void printScript(String line) {
    terminal.out().println(line);
    if (terminal.closed()) {
      throw Failure.error("The script's reader has gone, so it has committed nothing.");
    }
  }

  private void show(Displaced.Listed row) {
    if (options.json()) {
      terminal.json(row);
      return;
    }
    String cause =
        switch (row.cause()) {
          case OWN -> "only the target had changed it";
          case MISSED -> "the target had changed it, or was behind";
          case CONFLICT -> "a change of the source met it";
          case REUSED -> "the source has given its key to another row";
          case DDL -> "saved with its table, before DDL";
        };
    print(
        "%s: %s.%s %s %s at %s: %s"
            .formatted(
                row.sink(),
                row.database(),
                row.table(),
                Objects.requireNonNullElse(row.key(), "(no key)"),
                Words.of(row.action()),
                row.time().truncatedTo(ChronoUnit.SECONDS),
                cause));
  }
}
