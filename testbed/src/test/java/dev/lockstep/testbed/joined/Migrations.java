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

  void addColumn() {
    alter(any(), "ADD extra%d INT DEFAULT 5".formatted(history.fresh()));
  }

  void addColumnAfterSecret() {
    Table table = any();
    rebuild(table, "ADD extra%d INT AFTER %s".formatted(history.fresh(), table.secret));
  }

  void widenColumn() {
    alter(any(), "MODIFY note VARCHAR(%d)".formatted(history.fresh()));
  }

  void addOrDropSerial() {
    addOrDropSerial(any());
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

  void addOrDropKey() {
    Table table = anyUnrelated();
    if (table.serial != null) {
      addOrDropSerial(table);
    }
    table.keyed = !table.keyed;
    rebuild(table, table.keyed ? "ADD PRIMARY KEY (id)" : "DROP PRIMARY KEY");
  }

  void renameSecret() {
    Table table = any();
    renameSecret(table, table.name);
  }

  private void renameSecret(Table table, String in) {
    table.migrations++;
    String old = table.secret;
    table.secret = "pw" + history.fresh();
    shop.sql("ALTER TABLE %s RENAME COLUMN %s TO %s".formatted(in, old, table.secret));
  }

  void rename() {
    Table table = any();
    table.migrations++;
    String old = table.name;
    table.name = "renamed" + history.fresh();
    shop.sql("RENAME TABLE %s TO %s".formatted(old, table.name));
  }

  void copy() {
    if (shop.tables.size() == MOST_TABLES) {
      return;
    }
    Table model = any();
    int home = history.fresh();
    Table copy = new Table("copy" + home, home, model.keyed, null);
    copy.secret = model.secret;
    copy.wasRebuilt = model.wasRebuilt;
    String columns = "id, home, tenant, note, %s, doc, parent, hits".formatted(model.secret);
    String rows =
        "SELECT %s FROM %s WHERE id > 0"
            .formatted(columns.replace("home", home + " AS home"), model.name);
    if (history.oneIn(2)) {
      shop.sql(copy.firstDefinition(copy.name, true) + " AS " + rows);
    } else {
      copy.innoDb = model.innoDb;
      copy.serial = model.serial;
      shop.sql(
          "CREATE TABLE %s LIKE %s".formatted(copy.name, model.name),
          "INSERT INTO %s (%s) %s".formatted(copy.name, columns, rows));
    }
    shop.tables.add(copy);
  }

  /** As pt-online-schema-change does it. */
  void changeOnline() {
    Table table = anyUnrelated();
    String shadow = "_" + table.name + "_new";
    shop.sql("CREATE TABLE %s LIKE %s".formatted(shadow, table.name));
    if (history.oneIn(2)) {
      renameSecret(table, shadow);
    }
    swapIn(table, shadow, "_" + table.name + "_old", "");
  }

  /** The table that takes the old one's place lacks some of its rows. */
  void replaceByHand() {
    Table table = anyUnrelated();
    String next = "next" + history.fresh();
    shop.sql("CREATE TABLE %s LIKE %s".formatted(next, table.name));
    shop.unpublished.excuse(
        List.of(table), () -> swapIn(table, next, "last" + history.fresh(), " WHERE id % 9 <> 5"));
  }

  private void swapIn(Table table, String next, String old, String where) {
    noteRebuild(table);
    String from = String.join(", ", shop.database.columns(table.name));
    String to = String.join(", ", shop.database.columns(next));
    shop.sql(
        "ALTER TABLE %s ADD extra%d INT DEFAULT 7".formatted(next, history.fresh()),
        "INSERT INTO %s (%s) SELECT %s FROM %s%s".formatted(next, to, from, table.name, where),
        "RENAME TABLE %1$s TO %2$s, %3$s TO %1$s".formatted(table.name, old, next),
        "DROP TABLE " + old);
  }

  void exchangeNames() {
    Table one = anyUnrelated();
    Table other = history.oneOf(unrelated().stream().filter(t -> !t.equals(one)).toList());
    shop.sql(
        "RENAME TABLE %1$s TO aside, %2$s TO %1$s, aside TO %2$s".formatted(one.name, other.name));
    String name = one.name;
    one.name = other.name;
    other.name = name;
    noteRebuild(one);
    noteRebuild(other);
    one.namesakes.addAll(other.namesakes);
    List.copyOf(one.namesakes).forEach(table -> table.namesakes.addAll(one.namesakes));
  }

  void truncate() {
    Table table = anyUnrelated();
    table.namesakes.forEach(namesake -> namesake.clearings++);
    shop.unpublished.excuse(
        List.of(table),
        () -> shop.sql("TRUNCATE " + table.name, shop.firstRows(table, table.name, true)));
  }

  void changeEngine() {
    changeEngine(anyUnrelated());
  }

  /** A table of another engine is set aside until it is InnoDB again. */
  void changeEngine(Table table) {
    table.innoDb = !table.innoDb;
    rebuild(table, "ENGINE = " + (table.innoDb ? "InnoDB" : "MyISAM"));
  }

  void drop() {
    if (unrelated().size() <= 2) {
      copy();
      return;
    }
    Table table = anyUnrelated();
    table.migrations++;
    shop.tables.remove(table);
    shop.dropped.add(table);
    shop.sql("DROP TABLE " + table.name);
  }

  private Table any() {
    return history.oneOf(shop.tables);
  }

  private Table anyUnrelated() {
    return history.oneOf(unrelated());
  }

  /** The tables that no foreign key concerns. There are always at least two. */
  private List<Table> unrelated() {
    return shop.tables.stream()
        .filter(table -> table.parent == null && shop.descendants(table).isEmpty())
        .toList();
  }

  private void alter(Table table, String clause) {
    table.migrations++;
    shop.sql("ALTER TABLE " + table.name + " " + clause);
  }

  private void rebuild(Table table, String clause) {
    noteRebuild(table);
    alter(table, clause);
  }

  private static void noteRebuild(Table table) {
    table.migrations++;
    table.wasRebuilt = true;
  }
}
