package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The privileges that a cut-over's steps need of the admin accounts on both sides. */
record Privileges(AdminGrants onOld, AdminGrants onNew) {
  /** Requires the privileges that every cut-over needs, whatever stored objects there are. */
  static Privileges read(Move move) throws SQLException {
    AdminGrants onOld = new AdminGrants(move.old());
    AdminGrants onNew = new AdminGrants(move.next());
    onOld.global("REPLICATION CLIENT");
    onNew.global("REPLICATION CLIENT");
    onNew.onDatabases("ALTER", "CREATE", "INSERT", "LOCK TABLES");
    if (!move.options().fencesByCommand()) {
      onOld.global("SYSTEM_VARIABLES_ADMIN", "CONNECTION_ADMIN");
    } else {
      onOld.onDatabases("LOCK TABLES");
      onOld.global("PROCESS", "CONNECTION_ADMIN");
    }
    if (move.next().is("@@read_only")) {
      onNew.global("SYSTEM_VARIABLES_ADMIN", "CONNECTION_ADMIN");
    }
    return new Privileges(onOld, onNew);
  }

  boolean seeObjects() {
    return onOld.seesObjects() && onNew.seesObjects();
  }

  /** Adds the privileges for moving these objects. The way back also drops the old triggers. */
  void requireFor(ObjectDiff objects, boolean reverse) throws SQLException {
    List<ObjectDiff.Entry> altered = new ArrayList<>(objects.enabledEvents());
    onNew.toCreate(objects.toCreate(StoredObject.Kind.values()));
    onNew.toNameDefiners(altered.stream().map(ObjectDiff.Entry::wanted).toList());
    if (reverse) {
      altered.addAll(objects.entries(StoredObject.Kind.TRIGGER));
    }
    onOld.toNameDefiners(altered.stream().map(ObjectDiff.Entry::onSource).toList());
  }

  Check check() {
    Check check = new Check("The admin accounts have their privileges");
    onOld.problem().ifPresent(check::refuse);
    onNew.problem().ifPresent(check::refuse);
    return check;
  }
}
