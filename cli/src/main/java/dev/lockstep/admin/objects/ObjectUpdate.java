package dev.lockstep.admin.objects;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Creates objects on a target, and notes each that it could not. */
final class ObjectUpdate {
  private final AdminSession target;
  private final Map<StoredObject, String> failures = new LinkedHashMap<>();

  private ObjectUpdate(AdminSession target) {
    this.target = target;
  }

  /** Returns a message for each object that failed. */
  static Map<StoredObject, String> create(AdminSession target, List<StoredObject> objects)
      throws SQLException {
    ObjectUpdate update = new ObjectUpdate(target);
    update.createInAnyOrder(objects);
    update.readBack(objects);
    update.failures.replaceAll(
        (object, reason) ->
            "Could not create %s. %s To leave it out, give --exclude %s."
                .formatted(object, reason, object.id().name()));
    return update.failures;
  }

  /** A view that needs another is tried again after it. */
  private void createInAnyOrder(List<StoredObject> objects) throws SQLException {
    List<StoredObject> left = objects;
    for (int before = Integer.MAX_VALUE;
        !left.isEmpty() && left.size() < before;
        left = List.copyOf(failures.keySet())) {
      before = left.size();
      failures.clear();
      for (StoredObject object : left) {
        try {
          target.objects().create(object);
        } catch (SQLException e) {
          failures.put(object, Rejection.of(e).explained());
        }
      }
    }
  }

  private void readBack(List<StoredObject> objects) throws SQLException {
    List<StoredObject> now = new ArrayList<>();
    for (String database : objects.stream().map(o -> o.id().database()).distinct().toList()) {
      now.addAll(target.objects().read(database));
    }
    for (StoredObject object : objects) {
      // An event whose time has passed is dropped as soon as it is created.
      boolean expired =
          object.kind() == StoredObject.Kind.EVENT && now.stream().noneMatch(object::isNamedAs);
      if (!expired && !object.isAmong(now)) {
        failures.putIfAbsent(object, "The target prints another definition than it was given.");
      }
    }
  }
}
