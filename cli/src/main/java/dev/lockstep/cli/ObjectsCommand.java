package dev.lockstep.cli;

import dev.lockstep.admin.Words;
import dev.lockstep.admin.accounts.AccountDiff;
import dev.lockstep.admin.objects.ObjectReport;
import dev.lockstep.admin.objects.ObjectSync;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep objects}. */
@Command(
    name = "objects",
    description =
        "List and try the accounts, views, routines, triggers and events that a target lacks.")
final class ObjectsCommand extends Subcommand {
  @Option(
      names = "--apply",
      description =
          "Create the accounts, views and routines, and keep the triggers and events for promote.")
  boolean apply;

  @Option(
      names = "--exclude",
      paramLabel = "NAME",
      split = ",",
      description =
          "Leave this alone: an object, as db.name on the source or by its name, or an account, as"
              + " user@host.")
  List<String> excluded = new ArrayList<>();

  @Mixin AccountOptions accounts = new AccountOptions();

  @Override
  Exit run() throws InterruptedException, SQLException {
    List<ObjectReport> reports =
        new ObjectSync(cluster(), excluded, accounts.choices(), apply).run(this::show);
    return json(
        Map.of(
            "sinks",
            reports.stream().map(each -> Terminal.withExitCode(each, exit(each))).toList()),
        Exit.highest(reports, this::exit));
  }

  private Exit exit(ObjectReport report) {
    if (apply && !report.problems().isEmpty()) {
      return Exit.ERROR;
    }
    return report.complete() ? Exit.OK : Exit.DIVERGED;
  }

  private void show(ObjectReport report) {
    String sink = report.sink() + ": ";
    String later = "; lockstep cutover moves it" + (apply ? ", and it is kept for promote" : "");
    for (ObjectReport.Line line : report.objects()) {
      String object =
          "%s %s.%s %s"
              .formatted(line.kind(), line.database(), line.name(), Words.of(line.state()));
      print(sink + object + (line.awaitsCutover() ? later : ""));
    }
    for (AccountDiff.Line line : report.accountChanges()) {
      String account = "account %s %s".formatted(line.account(), Words.of(line.state()));
      print(sink + account + (line.detail().isEmpty() ? "" : ": " + line.detail()));
    }
    if (report.objects().isEmpty()) {
      print(sink + "the target has every view, routine, trigger and event");
    }
    if (!report.accounts().isEmpty()) {
      print(sink + "they run as " + String.join(", ", report.accounts()));
    }
    report.problems().forEach(problem -> print(sink + problem));
    report.warnings().forEach(warning -> print(sink + warning));
  }
}
