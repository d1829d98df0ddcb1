package dev.lockstep.admin.objects;

import dev.lockstep.common.table.TableId;

/** Stored objects of the database {@code shop}, for tests without a server. */
final class Definitions {
  private Definitions() {}

  /** {@code rest} is what follows the object's name in SHOW CREATE. */
  static StoredObject of(StoredObject.Kind kind, String name, String rest) {
    String create = "CREATE DEFINER=`app`@`%%` %s `%s`%s".formatted(kind.name(), name, rest);
    return new StoredObject(
        kind,
        new TableId("shop", name),
        kind == StoredObject.Kind.TRIGGER ? "t" : "",
        "`app`@`%`",
        false,
        new CreateText(create, "utf8mb4", ""),
        kind == StoredObject.Kind.EVENT ? "SYSTEM" : null,
        "utf8mb4_bin",
        "utf8mb4_bin");
  }

  static StoredObject procedure(String body) {
    return of(StoredObject.Kind.PROCEDURE, "p", "(IN id INT, OUT year INT) " + body);
  }

  static StoredObject trigger(String body) {
    return of(StoredObject.Kind.TRIGGER, "noted", " BEFORE UPDATE ON `t` FOR EACH ROW " + body);
  }

  static StoredObject event() {
    return of(StoredObject.Kind.EVENT, "nightly", " ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1");
  }
}
