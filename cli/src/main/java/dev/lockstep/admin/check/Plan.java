package dev.lockstep.admin.check;

import dev.lockstep.admin.Failure;
import java.util.List;

/** The steps that a move would take, in words, and the checks that must pass before them. */
public record Plan(List<String> steps, List<Check> checks) {
  public List<Failure> problems() {
    return checks.stream().flatMap(check -> check.problems().stream()).toList();
  }

  public List<String> warnings() {
    return checks.stream().flatMap(check -> check.warnings().stream()).toList();
  }
}
