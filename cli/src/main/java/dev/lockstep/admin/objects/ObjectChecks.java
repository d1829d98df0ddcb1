package dev.lockstep.admin.objects;

import dev.lockstep.admin.check.Check;
import java.sql.SQLException;
import java.util.List;

/** The checks of a cut-over that concern stored objects and foreign keys. */
public final class ObjectChecks {
  private ObjectChecks() {}

  /** {@code reverse} is whether the old side is to follow the new one. */
  public static List<Check> all(ObjectDiff objects, boolean reverse) throws SQLException {
    Check definitions =
        new Trial(objects.target(), objects.source(), objects.entries(StoredObject.Kind.values()))
            .run(objects.migration().copied(), objects.migration().rename());
    objects.problems().forEach(problem -> definitions.refuse("%s", problem));
    objects.warnings().forEach(warning -> definitions.warn("%s", warning));
    for (StoredObject own : objects.targetsOwn()) {
      definitions.warn("The new side has a %s of its own, which stays.", own);
    }
    return List.of(
        definitions,
        ForeignKeys.check(objects.migration(), objects.target()),
        Events.read(objects).check(),
        excluded(objects.excluded(), reverse));
  }

  static Check excluded(List<StoredObject> objects, boolean reverse) {
    Check check = new Check("No excluded object stays active on the old side");
    for (StoredObject object : objects) {
      if (object.enabled()) {
        check.refuse(
            "The %s is excluded, and would go on firing on the old side. Disable it there.",
            object);
      } else if (reverse && object.kind() == StoredObject.Kind.TRIGGER) {
        check.refuse(
            "The %s is excluded, and a sink cannot write to its table while it is there. Leave"
                + " --reverse out, or save what SHOW CREATE TRIGGER prints and then drop it.",
            object);
      }
    }
    return check;
  }
}
