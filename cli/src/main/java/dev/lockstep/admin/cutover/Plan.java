package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import java.util.List;

/** The steps that a move would take, in words, and the checks that must pass before them. */
public record Plan(List<String> steps, List<Check> checks) {
  static Plan of(Move move, Checks checks) {
    return new Plan(new CutoverSteps(move.migration(), move.options(), checks).all(), checks.all());
  }

  public List<Failure> problems() {
    return checks.stream().flatMap(check -> check.problems().stream()).toList();
  }

  public List<String> warnings() {
    return checks.stream().flatMap(check -> check.warnings().stream()).toList();
  }

  static List<StoredObject> enabledEvents(ObjectDiff objects) {
    return objects.enabledEvents().stream().map(ObjectDiff.Entry::onSource).toList();
  }
}
