package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The checks of a cut-over that concern stored objects, and the accounts that they run as. */
final class ObjectChecks {
  private ObjectChecks() {}

  static Check accounts(Move move, ObjectDiff objects) throws SQLException {
    Check check = new Check("The new side has the accounts that stored objects run as");
    objects.accountProblems().forEach(problem -> check.refuse("%s", problem));
    Set<String> lacking = new TreeSet<>();
    for (String database : move.migration().databases()) {
      lacking.addAll(move.old().objects().accountsOf(database));
    }
    lacking.removeAll(move.next().objects().accounts());
    if (!lacking.isEmpty()) {
      check.warn(
          "The target lacks these accounts, which have grants on the source's databases: %s."
              + " Create those that the application uses.",
          String.join(", ", lacking));
    }
    return check;
  }

  /** Triggers are created after the point of no return, so a syntax error must be found now. */
  static Check definitions(AdminSession next, ObjectDiff objects) throws SQLException {
    Check check = new Check("The new side understands the definitions");
    objects.warnings().forEach(warning -> check.warn("%s", warning));
    for (StoredObject trigger : objects.toCreate(StoredObject.Kind.TRIGGER)) {
      if (!next.objects().parses(trigger)) {
        check.refuse(
            "The target cannot parse %s, perhaps for a word that its version reserves. Correct it"
                + " on the source.",
            trigger);
      }
    }
    return check;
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
