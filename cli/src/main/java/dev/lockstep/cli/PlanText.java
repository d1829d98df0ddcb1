package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Plan;
import java.util.List;
import java.util.Map;

/** Prints the plan of a move. */
final class PlanText {
  private PlanText() {}

  /** Also puts the plan into {@code result}, which is what {@code --json} prints. */
  static void show(Subcommand command, Plan plan, Map<String, Object> result) {
    List<String> steps = plan.steps();
    List<String> problems = plan.problems().stream().map(Failure::getMessage).toList();
    result.putAll(Map.of("steps", steps, "warnings", plan.warnings(), "problems", problems));
    for (int i = 0; i < steps.size(); i++) {
      command.print("%2d. %s".formatted(i + 1, steps.get(i)));
    }
    plan.warnings().forEach(warning -> command.print("Warning: " + warning));
    problems.forEach(problem -> command.print("Problem: " + problem));
  }
}
