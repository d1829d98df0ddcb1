package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Creates a schema record's new tables side by side, each generation of children after its parents.
 * This is only a head start: each table's own step still creates it if that is left to do, and so
 * reports whatever stands in the way.
 */
record CreateAhead(List<Step.Create> creations) implements Step {

  @Override
  public void run(StepRunner runner) throws InterruptedException {
    List<Step.Create> left =
        creations.stream().filter(step -> !runner.hasFailed(step.source())).toList();
    while (!left.isEmpty()) {
      Map<Boolean, List<Step.Create>> byReadiness =
          left.stream()
              .collect(Collectors.partitioningBy(step -> hasItsParents(step, runner.createdAhead)));
      List<Step.Create> ready = requireNonNull(byReadiness.get(true));
      Set<TableId> created =
          runner.schema.createSideBySide(
              ready.stream().map(step -> step.table(runner)).toList(), runner::commit);
      if (created.isEmpty()) {
        return;
      }
      runner.createdAhead.addAll(created);
      runner.run(
          ready.stream()
              .filter(step -> created.contains(step.wanted().target()))
              .flatMap(step -> step.alignment(runner).stream())
              .toList());
      left = requireNonNull(byReadiness.get(false));
    }
  }

  /** A parent that was there before may still have to be altered, or to get its indexes. */
  private static boolean hasItsParents(Step.Create step, Set<TableId> created) {
    return step.wanted().definition().foreignKeys().stream()
        .allMatch(
            key -> created.contains(key.parent()) || key.parent().equals(step.wanted().target()));
  }
}
