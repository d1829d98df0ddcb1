package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.KeptObjects;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.mysql.Grants;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The privileges that a move's steps need of the admin accounts on both sides. */
public record Privileges(AdminGrants onOld, AdminGrants onNew) {
  /** Requires the privileges that every cut-over needs, whatever stored objects there are. */
  static Privileges read(Move move) throws SQLException {
    Migration migration = move.migration();
    AdminGrants onOld = new AdminGrants(move.old());
    AdminGrants onNew = ofNewSide(migration, move.next());
    onOld.global("REPLICATION CLIENT");
    if (move.options().reverse()) {
      KeptObjects.require(onOld, move.old());
    }
    return new Privileges(onOld, onNew);
  }

  /** Requires what the {@link Journal}, the counters, the table locks and the kept objects need. */
  public static AdminGrants ofNewSide(Migration migration, AdminSession next) throws SQLException {
    AdminGrants grants = new AdminGrants(next);
    grants.global("REPLICATION CLIENT");
    grants.onDatabases("ALTER", "CREATE", "INSERT", "LOCK TABLES");
    KeptObjects.require(grants, next);
    Grants held = Grants.of(next.connection());
    for (Connector sink : migration.sinks()) {
      Stream.of("INSERT", "UPDATE", "DELETE")
          .filter(privilege -> !held.has(privilege, sink.identity().stateDatabase()))
          .forEach(grants::global);
    }
    return grants;
  }

  boolean seeObjects() {
    return onOld.seesObjects() && onNew.seesObjects();
  }

  /** Adds the privileges for moving these objects. The way back also drops the old triggers. */
  void requireFor(ObjectDiff objects, boolean reverse) throws SQLException {
    List<ObjectDiff.Entry> altered = new ArrayList<>(objects.enabledEvents());
    objects.require(onNew);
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
