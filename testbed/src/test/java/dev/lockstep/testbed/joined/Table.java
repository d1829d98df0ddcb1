package dev.lockstep.testbed.joined;

import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the test knows of one table on the source. It stays the same object through renames. */
final class Table {
  /** All of its rows have this in the column {@code home}, by which their events are recognized. */
  final int home;

  /** The table whose deletes and key changes cascade to this one. */
  final @Nullable Table parent;

  String name;
  boolean keyed;

  /** The present name of the column that began as {@code password}. */
  String secret = "password";

  boolean innoDb = true;

  /** Its {@code AUTO_INCREMENT} column, if it has been given one. */
  @Nullable String serial;

  /**
   * The tables with which it has exchanged names, and itself. A sink that cannot replay an exchange
   * leaves its owner's values under the old name.
   */
  final Set<Table> namesakes = new HashSet<>(Set.of(this));

  /** How often the source or an operator has given up its rows, by TRUNCATE or by a recopy. */
  int clearings;

  /** How often DDL has named it. A sink that cannot replay a statement copies the table again. */
  int migrations;

  /** Whether it has had DDL that no sink can follow column by column. */
  boolean wasRebuilt;

  Table(String name, int home, boolean keyed, @Nullable Table parent) {
    this.name = name;
    this.home = home;
    this.keyed = keyed;
    this.parent = parent;
  }

  Stream<Table> withAncestors() {
    return Stream.concat(Stream.of(this), parent == null ? Stream.of() : parent.withAncestors());
  }

  /** A child is copied again with its parent. */
  int migrationsWithAncestors() {
    return withAncestors().mapToInt(table -> table.migrations).sum();
  }

  /** The statement that made it. A target that withholds the secret is given no such column. */
  String firstDefinition(String as, boolean withSecret) {
    return "CREATE TABLE %s (id INT NOT NULL, home INT, tenant INT, note VARCHAR(60), %sdoc JSON, parent INT, hits INT%s%s) CHARSET utf8mb4"
        .formatted(
            as,
            withSecret ? secret + " VARCHAR(60), " : "",
            keyed ? ", PRIMARY KEY (id)" : "",
            parent == null
                ? ""
                : ", FOREIGN KEY (parent) REFERENCES %s (id) ON DELETE CASCADE ON UPDATE CASCADE"
                    .formatted(parent.name));
  }
}
