package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The steps that a cut-over would take, in words, and the checks that must pass before them. */
public record Plan(List<String> steps, List<Check> checks) {
  static Plan of(Move move, Checks checks) {
    return new Plan(steps(move.migration(), move.options(), checks), checks.all());
  }

  public List<Failure> problems() {
    return checks.stream().flatMap(check -> check.problems().stream()).toList();
  }

  public List<String> warnings() {
    return checks.stream().flatMap(check -> check.warnings().stream()).toList();
  }

  private static List<String> steps(Migration migration, CutoverOptions options, Checks checks) {
    String old = migration.sourceAdmin().address();
    String next = migration.targetAdmin().address();
    ObjectDiff objects = checks.objects();
    String definitions = objects == null ? "the missing ones" : listed(createdBeforePause(objects));
    String events = objects == null ? "the enabled ones" : listed(enabledEvents(objects));
    String triggers = objects == null ? "all" : listed(objects.toCreate(StoredObject.Kind.TRIGGER));
    List<String> steps =
        new ArrayList<>(
            List.of(
                "Checksum %s anew while the application writes, and go on only if all are equal."
                    .formatted(Words.count(migration.tables().size(), "table")),
                "Create or replace views, routines and disabled events on %s: %s."
                    .formatted(next, definitions),
                "Wait until the %s has caught up.".formatted(migration.sink()),
                "Disable events on %s: %s.".formatted(old, events),
                "Fence %s with %s. Writes pause from here, and all is undone after %s."
                    .formatted(
                        old,
                        options.fenceCommand() == null
                            ? "super_read_only"
                            : "--fence-command, and see that its tables stand still",
                        Words.brief(options.maxPause())),
                "Drain: wait until the target has every transaction, with %s still verified."
                    .formatted(Words.count(migration.tables().size(), "table")),
                "Raise the target's AUTO_INCREMENT counters to the source's.",
                "Release the sink. This is the point of no return.",
                "Create triggers on %s: %s.".formatted(next, triggers),
                options.switchCommand() == null
                    ? "Open %s for writes. Sending the application there is left to you."
                        .formatted(next)
                    : "Open %s for writes, and run --switch-command.".formatted(next),
                "Enable the events on %s, and stop the sink's connector.".formatted(next)));
    ReverseNames reverse = checks.reverse();
    if (reverse != null) {
      steps.add(
          "Drop the triggers on %s%s."
              .formatted(
                  old,
                  options.fenceCommand() == null
                      ? ", and leave it at read_only, which does not stop accounts with SUPER or"
                          + " CONNECTION_ADMIN"
                      : ""));
      steps.add(
          "Start connectors '%s' and '%s', so that %s follows %s without a copy."
              .formatted(reverse.source(), reverse.sink(), old, next));
    }
    return steps;
  }

  /** The triggers must wait, since they would fire on the rows that the sink still writes. */
  static List<StoredObject> createdBeforePause(ObjectDiff objects) {
    return objects.toCreate(
        StoredObject.Kind.FUNCTION,
        StoredObject.Kind.PROCEDURE,
        StoredObject.Kind.VIEW,
        StoredObject.Kind.EVENT);
  }

  static List<StoredObject> enabledEvents(ObjectDiff objects) {
    return objects.enabledEvents().stream().map(ObjectDiff.Entry::onSource).toList();
  }

  private static String listed(List<StoredObject> objects) {
    return objects.isEmpty()
        ? "none"
        : objects.stream().map(object -> object.id().dotted()).collect(Collectors.joining(", "));
  }
}
