package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Words;
import dev.lockstep.admin.accounts.AccountDiff;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.objects.StoredObject.Kind;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A cut-over's steps in words, for its {@link Plan}. */
record CutoverSteps(Migration migration, CutoverOptions options, Checks checks) {
  private static final String UNSEEN = "the admin cannot see them";

  List<String> all() {
    return Stream.of(beforePause(), inPause(), afterPause()).flatMap(List::stream).toList();
  }

  private List<String> beforePause() {
    return List.of(
        "Checksum %s anew while the application writes, and go on only if all are equal."
            .formatted(tables()),
        "Give the databases on %s their default collations.".formatted(next()),
        "Create or alter accounts there: %s.".formatted(accounts()),
        "Create or replace views, routines and disabled events there: %s."
            .formatted(
                objects(
                    diff -> diff.toCreate(Kind.FUNCTION, Kind.PROCEDURE, Kind.VIEW, Kind.EVENT))),
        "Drop what the old side has dropped: %s.".formatted(objects(ObjectDiff::dropped)),
        "Wait for the sinks to catch up: %s."
            .formatted(listed(migration.sinks().stream().map(Connector::name))));
  }

  private List<String> inPause() {
    List<String> steps = new ArrayList<>();
    steps.add("Disable events on %s: %s.".formatted(old(), objects(Checks::enabledEvents)));
    steps.add(
        "Fence %s with %s. Writes pause from here, and all is undone after %s."
            .formatted(
                old(),
                options.fencesByCommand()
                    ? "--fence-command, and see that its tables stand still"
                    : "super_read_only",
                Words.brief(options.maxPause())));
    steps.add(
        "Drain: wait until the target has every transaction, with %s still verified."
            .formatted(tables()));
    if (!migration.copied().isEmpty()) {
      steps.add(
          "Copy the tables of other engines: %s."
              .formatted(listed(migration.copied().stream().map(TableId::dotted))));
    }
    steps.add("Raise the target's AUTO_INCREMENT counters to the source's.");
    steps.add("Release the sinks, all at once. This is the point of no return.");
    steps.add(
        "Create triggers on %s: %s."
            .formatted(next(), objects(diff -> diff.toCreate(Kind.TRIGGER))));
    steps.add(
        options.switchCommand() == null
            ? "Open %s for writes. Sending the application there is left to you.".formatted(next())
            : "Open %s for writes, and run --switch-command.".formatted(next()));
    return steps;
  }

  private List<String> afterPause() {
    List<String> steps = new ArrayList<>();
    steps.add("Enable the events on %s.".formatted(next()));
    if (options.reverse()) {
      steps.add(
          "Drop the triggers on %s, keep their definitions, and let the sinks write there."
              .formatted(old()));
    }
    steps.addAll(checks.succession().steps());
    return steps;
  }

  private String old() {
    return migration.sourceAdmin().address();
  }

  private String next() {
    return migration.targetAdmin().address();
  }

  private String tables() {
    return Words.count(migration.tables().size(), "table");
  }

  private String objects(Function<ObjectDiff, List<StoredObject>> which) {
    ObjectDiff objects = checks.objects();
    return objects == null
        ? UNSEEN
        : listed(which.apply(objects).stream().map(object -> object.id().dotted()));
  }

  private String accounts() {
    AccountDiff accounts = checks.accounts();
    return accounts == null ? UNSEEN : listed(accounts.toApply().stream().map(Object::toString));
  }

  private static String listed(Stream<String> names) {
    String all = names.collect(Collectors.joining(", "));
    return all.isEmpty() ? "none" : all;
  }
}
