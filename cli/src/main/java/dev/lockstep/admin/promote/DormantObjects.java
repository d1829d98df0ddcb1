package dev.lockstep.admin.promote;

import dev.lockstep.admin.Progress;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.KeptObjects;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.Staleness;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.admin.objects.Trial;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The triggers and events that a promotion takes from the target's kept copy.
 *
 * @param triggers those that the target lacks, in the order in which they fire. One that an earlier
 *     run has created stays, since the application may rely on it by now.
 * @param lacking the databases that have no copy
 */
record DormantObjects(
    AdminSession next,
    List<StoredObject> triggers,
    List<StoredObject> events,
    List<String> lacking) {
  /** The session must hold no table lock. */
  static DormantObjects read(AdminSession next, Migration migration) throws SQLException {
    KeptObjects.Dormant kept = new KeptObjects(next).read();
    List<String> excluded = migration.excluded();
    List<StoredObject> wanted =
        kept.objects().stream()
            .filter(object -> !excluded.contains(object.id().name()))
            .filter(object -> !excluded.contains(object.id().dotted()))
            .toList();
    List<TableId> present = new ArrayList<>();
    for (String database : next.databases()) {
      of(StoredObject.Kind.TRIGGER, next.objects().read(database))
          .forEach(trigger -> present.add(trigger.id()));
    }
    return new DormantObjects(
        next,
        of(StoredObject.Kind.TRIGGER, wanted)
            .filter(trigger -> !present.contains(trigger.id()))
            .toList(),
        of(StoredObject.Kind.EVENT, wanted).toList(),
        kept.lacking());
  }

  private static Stream<StoredObject> of(StoredObject.Kind kind, List<StoredObject> objects) {
    return objects.stream().filter(object -> object.kind() == kind);
  }

  /** The events that were enabled on the old primary. */
  List<StoredObject> enabledEvents() {
    return events.stream().filter(StoredObject::enabled).toList();
  }

  /** A copy that is missing or old only warns, since a better one can no longer be had. */
  Check currency(List<SinkSnapshot> sinks) throws SQLException {
    Check check = new Check("The kept objects and accounts are the old primary's last");
    if (!lacking.isEmpty()) {
      check.warn(
          "lockstep objects --apply has kept nothing for %s, so no trigger or event is created"
              + " there, and views, routines and accounts may be missing. Create those that the"
              + " application needs before you send it here.",
          String.join(", ", lacking));
    }
    for (SinkSnapshot sink : sinks) {
      Staleness.read(next.connection(), sink).findings().stream()
          .filter(finding -> !check.warnings().contains(finding))
          .forEach(finding -> check.warn("%s", finding));
    }
    return check;
  }

  Check trial() throws SQLException {
    List<StoredObject> all = Stream.concat(triggers.stream(), events.stream()).toList();
    Check check = Trial.ofKept(next, all);
    Set<String> accounts = next.objects().accounts();
    for (StoredObject object : all) {
      if (object.account() != null && !accounts.contains(object.account())) {
        check.refuse(
            "The %s runs as %s, an account that %s lacks. Create it there with its grants, or give"
                + " --exclude %s.",
            object, object.account(), next.address(), object.id().dotted());
      }
    }
    return check;
  }

  /** The events are created disabled. */
  void createEvents() throws SQLException {
    for (StoredObject event : events) {
      next.objects().create(event);
    }
  }

  /** A one-time event whose time has passed may have run on the old primary. */
  List<StoredObject> eventsToEnable(Progress progress) throws SQLException {
    List<StoredObject> due = new ArrayList<>();
    for (StoredObject event : enabledEvents()) {
      if (next.objects().hasFutureRun(event)) {
        due.add(event);
      } else {
        progress.note("Warning: the time of %s has passed, so it is not enabled.".formatted(event));
      }
    }
    return due;
  }
}
