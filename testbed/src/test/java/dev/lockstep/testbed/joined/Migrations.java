package dev.lockstep.testbed.joined;

import java.util.List;

/** The DDL that the source's application runs. Each method keeps the model in step with it. */
final class Migrations {
  private static final int MOST_TABLES = 8;

  private final Shop shop;
  private final History history;

  Migrations(Shop shop, History history) {
    this.shop = shop;
    this.history = history;
  }

  void runOne() {
    Table any = history.oneOf(shop.tables);
    List<Table> unrelated = shop.tables.stream().filter(this::isUnrelated).toList();
    Table free = history.oneOf(unrelated);
    switch (history.below(15)) {
      case 0 -> alter(any, "ADD extra%d INT DEFAULT 5".formatted(history.fresh()));
      case 1 -> alter(any, "MODIFY note VARCHAR(%d)".formatted(history.fresh()));
      case 2 -> rebuild(any, "ADD extra%d INT AFTER %s".formatted(history.fresh(), any.secret));
      case 3 -> addOrDropSerial(any);
      case 4 -> renameSecret(any, any.name);
      case 5 -> rename(any);
      case 6, 7 -> copy(any);
      case 8 -> changeOnline(free);
      case 9 -> replaceByHand(free);
      case 10 -> exchangeNames(free, history.oneOf(unrelated));
      case 11 -> truncate(free);
      case 12 -> changeEngine(free);
      case 13 -> addOrDropKey(free);
      default -> {
        if (unrelated.size() > 2) {
          drop(free);
        } else {
          copy(any);
        }
      }
    }
  }

  /** A table of another engine is set aside until it is InnoDB again. */
  void changeEngine(Table table) {
    table.innoDb = !table.innoDb;
    rebuild(table, "ENGINE = " + (table.innoDb ? "InnoDB" : "MyISAM"));
  }

  private boolean isUnrelated(Table table) {
    return table.parent == null && shop.tables.stream().noneMatch(t -> table.equals(t.parent));
  }

  private void alter(Table table, String clause) {
    shop.sql("ALTER TABLE " + table.name + " " + clause);
  }

  private void rebuild(Table table, String clause) {
    table.rebuilds++;
    alter(table, clause);
  }

  /** The binlog lacks the values that a new {@code AUTO_INCREMENT} column gets. */
  private void addOrDropSerial(Table table) {
    if (table.serial == null) {
      table.serial = "extra" + history.fresh();
      // A table without a key is to stay so.
      String index = table.keyed ? "UNIQUE" : "INDEX";
      rebuild(
          table,
          "ADD %1$s INT NOT NULL AUTO_INCREMENT, ADD %2$s (%1$s)".formatted(table.serial, index));
    } else {
      rebuild(table, "DROP " + table.serial);
      table.serial = null;
    }
  }

  private void addOrDropKey(Table table) {
    if (table.serial != null) {
      addOrDropSerial(table);
    }
    table.keyed = !table.keyed;
    rebuild(table, table.keyed ? "ADD PRIMARY KEY (id)" : "DROP PRIMARY KEY");
  }

  private void renameSecret(Table table, String in) {
    String old = table.secret;
    table.secret = "pw" + history.fresh();
    shop.sql("ALTER TABLE %s RENAME COLUMN %s TO %s".formatted(in, old, table.secret));
  }

  private void rename(Table table) {
    String old = table.name;
    table.name = "renamed" + history.fresh();
    shop.sql("RENAME TABLE %s TO %s".formatted(old, table.name));
  }

  private void copy(Table model) {
    if (shop.tables.size() == MOST_TABLES) {
      rename(model);
      return;
    }
    Table copy = new Table("copy" + history.fresh(), model.keyed, null);
    copy.secret = model.secret;
    copy.serial = model.serial;
    copy.rebuilds = model.rebuilds;
    shop.tables.add(copy);
    String rows = "SELECT * FROM %s WHERE id > 0".formatted(model.name);
    if (history.oneIn(2) && model.serial == null) {
      shop.sql(
          "CREATE TABLE %s %sAS %s"
              .formatted(copy.name, model.keyed ? "(PRIMARY KEY (id)) " : "", rows));
    } else {
      copy.innoDb = model.innoDb;
      shop.sql(
          "CREATE TABLE %s LIKE %s".formatted(copy.name, model.name),
          "INSERT INTO %s %s".formatted(copy.name, rows));
    }
  }

  /** As pt-online-schema-change does it. */
  private void changeOnline(Table table) {
    String shadow = "_" + table.name + "_new";
    shop.sql("CREATE TABLE %s LIKE %s".formatted(shadow, table.name));
    if (history.oneIn(2)) {
      renameSecret(table, shadow);
    }
    swapIn(table, shadow, "_" + table.name + "_old");
  }

  private void replaceByHand(Table table) {
    String next = "next" + history.fresh();
    shop.sql("CREATE TABLE %s LIKE %s".formatted(next, table.name));
    swapIn(table, next, "last" + history.fresh());
  }

  private void swapIn(Table table, String next, String old) {
    table.rebuilds++;
    shop.sql(
        "ALTER TABLE %s ADD extra%d INT".formatted(next, history.fresh()),
        "INSERT INTO %s SELECT *, 7 FROM %s".formatted(next, table.name),
        "RENAME TABLE %1$s TO %2$s, %3$s TO %1$s".formatted(table.name, old, next),
        "DROP TABLE " + old);
  }

  private void exchangeNames(Table one, Table other) {
    if (one.equals(other)) {
      rename(one);
      return;
    }
    shop.sql(
        "RENAME TABLE %1$s TO aside, %2$s TO %1$s, aside TO %2$s".formatted(one.name, other.name));
    String name = one.name;
    one.name = other.name;
    other.name = name;
    one.rebuilds++;
    other.rebuilds++;
    one.namesakes.addAll(other.namesakes);
    List.copyOf(one.namesakes).forEach(table -> table.namesakes.addAll(one.namesakes));
  }

  private void truncate(Table table) {
    table.namesakes.forEach(namesake -> namesake.truncations++);
    shop.sql("TRUNCATE " + table.name, shop.firstRows(table, true));
  }

  private void drop(Table table) {
    table.rebuilds++;
    shop.tables.remove(table);
    shop.dropped.add(table);
    shop.sql("DROP TABLE " + table.name);
  }
}
