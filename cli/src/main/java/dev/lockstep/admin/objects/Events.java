package dev.lockstep.admin.objects;

import dev.lockstep.admin.check.Check;
import java.sql.SQLException;
import java.util.List;

/**
 * What decides whether each event fires on the new side as it did on the old one, and only there.
 *
 * @param sameZone whether the servers' system time zones have the same offset
 */
record Events(
    List<ObjectDiff.Entry> events,
    String newSide,
    boolean sameZone,
    boolean oldSchedules,
    boolean newSchedules) {
  private static final String ZONE_OFFSET =
      "TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM'))";
  private static final String SCHEDULES = "@@event_scheduler = 'ON'";

  static Events read(ObjectDiff objects) throws SQLException {
    return new Events(
        objects.entries(StoredObject.Kind.EVENT),
        objects.target().address(),
        objects.source().value(ZONE_OFFSET).equals(objects.target().value(ZONE_OFFSET)),
        objects.source().is(SCHEDULES),
        objects.target().is(SCHEDULES));
  }

  Check check() {
    Check check = new Check("Events will fire once, and on their schedule");
    for (ObjectDiff.Entry event : events) {
      StoredObject copy = event.onTarget();
      if (copy != null && copy.enabled()) {
        check.refuse(
            "The %s is enabled on the target already, so it would fire twice. Run this on %s: ALTER"
                + " EVENT %s DISABLE;",
            copy, newSide, copy.id());
      }
      if (event.onSource().enabled() && !sameZone && "SYSTEM".equals(event.onSource().timeZone())) {
        check.refuse(
            "The schedule of %s is in the system's time zone, and the servers' zones differ. Create"
                + " it again on the source, after SET time_zone to a name or an offset.",
            event.onSource());
      }
    }
    if (events.stream().anyMatch(event -> event.onSource().enabled())
        && oldSchedules != newSchedules) {
      check.refuse(
          "event_scheduler differs between the servers, so events would begin or cease to run. Run"
              + " this on %s: SET PERSIST event_scheduler = %s;",
          newSide, oldSchedules ? "ON" : "OFF");
    }
    return check;
  }
}
