package dev.lockstep.cli.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.sync.Server;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import dev.lockstep.common.config.Findings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Problem;
import dev.lockstep.sync.SyncChecks;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Checks all servers before anything starts, and prints all that they lack at once. */
final class Preflight {
  /** What was found on one server. */
  private record Checked(boolean source, Map<String, String> config, Findings findings) {
    String title() {
      return (source ? "source " : "target ") + new Server(config).address();
    }
  }

  private final Terminal terminal;
  private final List<Map<String, String>> configs;
  private final Set<String> warned = new HashSet<>();

  /** {@code configs} has the source's first. It is empty if there is no target left to write. */
  Preflight(Terminal terminal, List<Map<String, String>> configs) {
    this.terminal = terminal;
    this.configs = configs;
  }

  /**
   * Throws unless the servers are ready.
   *
   * @param firstStart whether there is no stream yet; a later start waits for a server that is down
   * @param offers whether to offer the statements that the accounts may run
   */
  void require(boolean firstStart, boolean offers) {
    List<Checked> servers = check(firstStart);
    while (show(servers) > 0) {
      if (!offers || !offerFixes(servers)) {
        throw Failure.error("Nothing was started. Mend the above, and run the same command again.");
      }
      terminal.note("Checking again.");
      // Sessions that are older than the fix would still log in the old way.
      servers = check(true);
    }
  }

  private List<Checked> check(boolean firstStart) {
    if (configs.isEmpty()) {
      return List.of();
    }
    SyncChecks checks = SyncChecks.of(configs.get(0), firstStart);
    List<Checked> servers = new ArrayList<>();
    servers.add(new Checked(true, configs.get(0), tolerated(checks.source(), firstStart)));
    for (Map<String, String> sink : configs.subList(1, configs.size())) {
      servers.add(new Checked(false, sink, tolerated(checks.target(sink), firstStart)));
    }
    return servers;
  }

  private static Findings tolerated(Findings findings, boolean firstStart) {
    boolean onlyDown =
        !findings.problems().isEmpty()
            && findings.problems().stream().allMatch(it -> it.kind() == Problem.Kind.UNREACHABLE);
    return onlyDown && !firstStart ? new Findings(List.of(), findings.problems()) : findings;
  }

  /** Returns the number of problems. */
  private int show(List<Checked> servers) {
    for (Checked server : servers) {
      server.findings().warnings().stream()
          .map(warning -> "Warning, %s: %s".formatted(server.title(), text(server, warning)))
          .filter(warned::add)
          .forEach(terminal::explain);
    }
    int count = 0;
    for (Checked server : servers) {
      for (Problem problem : server.findings().problems()) {
        terminal.explain("%d. On %s: %s".formatted(++count, server.title(), text(server, problem)));
      }
    }
    return count;
  }

  private static String text(Checked server, Problem problem) {
    List<String> lines = new ArrayList<>(List.of(problem.explanation()));
    lines.addAll(problem.statements());
    if (problem.kind() == Problem.Kind.LOGIN_REFUSED) {
      lines.add(
          "The password comes from %s, from a file for --secrets, or from a prompt at a terminal."
              .formatted(
                  Connector.variable(server.source() ? "source" : "sink", Endpoint.PASSWORD)));
    }
    return String.join("\n", lines);
  }

  /** Asks once for each server. Returns whether any statement was run. */
  private boolean offerFixes(List<Checked> servers) {
    boolean fixed = false;
    for (Checked server : servers) {
      List<Problem> fixable =
          server.findings().problems().stream()
              .filter(problem -> problem.kind() == Problem.Kind.FIXABLE)
              .toList();
      if (!fixable.isEmpty() && agrees(server, fixable)) {
        fixable.forEach(problem -> fix(server, problem));
        fixed = true;
      }
    }
    return fixed;
  }

  private boolean agrees(Checked server, List<Problem> fixable) {
    List<String> statements = fixable.stream().flatMap(it -> it.statements().stream()).toList();
    String question =
        "%nThe account %s may run %s on the %s:%n    %s%nRun now? [y/N]"
            .formatted(
                server.config().get(Endpoint.USER),
                Words.count(statements.size(), "statement"),
                server.title(),
                String.join("\n    ", statements.stream().map(Text::line).toList()));
    return terminal.ask(question).filter(answer -> answer.matches("(?i)y|yes")).isPresent();
  }

  private static void fix(Checked server, Problem problem) {
    try {
      SyncChecks.fix(server.config(), problem);
    } catch (SQLException e) {
      throw Failure.error(
          "The %s refused %s It answered: %s",
          server.title(), String.join(" ", problem.statements()), Failures.describe(e));
    }
  }
}
