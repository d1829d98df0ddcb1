package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import java.sql.SQLException;
import java.util.List;

/** The checks of a cut-over that concern stored objects, and the accounts that they run as. */
final class ObjectChecks {
  private ObjectChecks() {}

  static Check accounts(Move move, ObjectDiff objects) throws SQLException {
    Check check = new Check("The new side has the accounts that stored objects run as");
    objects.accountProblems().forEach(problem -> check.refuse("%s", problem));
    return check;
  }

  static Check definitions(AdminSession unused, ObjectDiff objects) throws SQLException {
    return dev.lockstep.admin.objects.ObjectChecks.all(objects, false).get(0);
  }

  static Check excluded(List<StoredObject> objects, CutoverOptions options) {
    Check check = new Check("No excluded object stays active on the old side");
    for (StoredObject object : objects) {
      if (object.enabled()) {
        check.refuse(
            "The %s is excluded, and would go on firing on the old side. Disable it there.",
            object);
      } else if (options.reverse() && object.kind() == StoredObject.Kind.TRIGGER) {
        check.refuse(
            "The %s is excluded, and a sink cannot write to its table while it is there. Drop it,"
                + " or leave --reverse out.",
            object);
      }
    }

    return check;
  }
}
