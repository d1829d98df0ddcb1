package dev.lockstep.common.shape;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.ddl.Logged;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.StoredDoubts;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A table is written as {@code name: column column}. Each step is followed by a restart. */
class SelectionTest {

  private static final String PASSWORD = "shop\\.users\\.password";
  private static final String[] TABLES = {
    "users: id name password", "admins: id password", "orders: id tenant total", "rates: id tenant"
  };

  private Shape shape;
  private Selection selection;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ALTER TABLE users RENAME COLUMN password TO pw                                            | users: id name pw        | pw
          ALTER TABLE users CHANGE password pw TEXT; ALTER TABLE users CHANGE pw x TEXT FIRST       | users: x id name         | x
          ALTER TABLE users RENAME COLUMN password TO name, RENAME COLUMN name TO n                 | users: id n name         | name
          ALTER TABLE users DROP password; ALTER TABLE users ADD age INT                            | users: id name age       |
          ALTER TABLE users ADD age INT AFTER name                                                  | users: id name age password | password
          ALTER TABLE users ADD g INT AS (h + 1), ADD h INT DEFAULT (password)                      | users: id name password g h | password g h
          RENAME TABLE users TO people                                                              | people: id name password | password
          RENAME TABLE users TO t, admins TO users, t TO admins                                     | admins: id name password | password
          RENAME TABLE admins TO staff                                                              | staff: id password       |
          ALTER TABLE users RENAME COLUMN password TO pw, RENAME TO people                          | people: id name pw       | pw
          CREATE TABLE copy LIKE users                                                              | copy: id name password   | password
          CREATE TABLE copy (id INT, `PassWord` TEXT)                                               | copy: id PassWord        | PassWord
          ALTER TABLE users CHANGE password pw TEXT; CREATE TABLE copy (id INT, pw TEXT)            | copy: id pw              | pw
          DROP TABLE users; CREATE TABLE restored (id INT, password TEXT)                           | restored: id password    | password
          ALTER TABLE orders ADD password TEXT                                                      | orders: id tenant total password | password
          CREATE TABLE _users_new (id INT, name INT, pw INT)                                        | _users_new: id name pw   | pw
          CREATE TABLE _users_gho LIKE users; ALTER TABLE _users_gho CHANGE password pw INT; RENAME TABLE users TO _users_del, _users_gho TO users | users: id name pw | pw
          CREATE TABLE _admins_new LIKE admins; RENAME TABLE admins TO _admins_old, _admins_new TO admins | admins: id password |
          RENAME TABLE users TO _users_del, elsewhere.t TO users                                    | users: id name pw        | pw
          ALTER TABLE users EXCHANGE PARTITION p WITH TABLE admins                                  | admins: id name password | password
          """)
  void withholdsWhatAStatementPutsInDoubt(String statements, String table, String withheld) {
    start(PASSWORD, "", "");
    Stream.of(statements.split(";")).forEach(this::run);
    restartWith(selection.seeing(List.of(table(table))));
    assertThat(withheldOf(table)).isEqualTo(withheld == null ? "" : withheld);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          users: id name pw                   | pw
          users: id name old password         | old password
          users: id name password age         | password
          users: id name password g=password  | password g
          people: id name password            | password
          people: id name pw                  | pw
          unrelated: a b c                    |
          """)
  void withholdsWhatAGapPutsInDoubt(String table, String withheld) {
    start(PASSWORD, "", "");
    seeAll(table, TABLES[1], TABLES[2]);
    assertThat(withheldOf(table)).isEqualTo(withheld == null ? "" : withheld);
    assertThat(withheldOf(TABLES[1])).isEmpty();
  }

  @Test
  void aColumnThatOnlyRowsShowMayBeComputedFromAWithheldOne() {
    start(PASSWORD, "", "");
    restartWith(selection.seeing(id("users"), List.of("id", "name", "password", "x")));
    assertThat(withheldOf("users: id name password x")).isEqualTo("password x");
  }

  @Test
  void theAdviceOfARemarkDecidesTheDoubt() {
    start(PASSWORD, "", "");
    run("ALTER TABLE users RENAME COLUMN password TO pw");
    assertThat(selection.remark(id("users")))
        .contains("add shop\\.users\\.pw to column.exclude.list")
        .contains("add shop\\.users\\..*, shop\\.users\\.pw to column.include.list");

    configure(PASSWORD, "shop\\.users\\..*", "");
    assertThat(withheldOf("users: id name pw")).isEqualTo("pw");
    configure(PASSWORD, "shop\\.users\\..*, shop\\.users\\.pw", "");
    assertThat(withheldOf("users: id name pw")).isEmpty();
    configure("shop\\.users\\.pw", "", "");
    assertThat(withheldOf("users: id name pw")).isEqualTo("pw");
    assertThat(selection.remark(id("users"))).isNull();
  }

  @Test
  void aCopyIsReleasedWithItsOriginalButNotWithThePatternOfADroppedColumn() {
    start(PASSWORD + ", shop\\.orders\\.total", "", "");
    run("CREATE TABLE a LIKE users");
    run("CREATE TABLE b LIKE orders");
    run("ALTER TABLE users DROP password");
    configure("shop\\.rates\\.tenant", "", "");
    restartWith(selection.accepted());
    assertThat(withheldOf("a: id name password")).isEqualTo("password");
    assertThat(withheldOf("b: id tenant total")).isEmpty();
  }

  @Test
  void aTypingErrorReleasesNoDoubt() {
    start(PASSWORD, "", "");
    run("CREATE TABLE copy LIKE users");
    shape = Shape.parse(new ColumnFilter(List.of("shop\\.users\\.pasword"), List.of()), "");
    restartWith(selection);
    configure(PASSWORD, "", "");
    assertThat(withheldOf("copy: id name password")).isEqualTo("password");
  }

  @Test
  void anIncludePatternFromBeforeARenameDecidesNothing() {
    String columns = "shop\\.users\\.id, shop\\.users\\.name";
    start("", columns, "");
    run("ALTER TABLE users DROP name, RENAME COLUMN password TO name");
    assertThat(withheldOf("users: id name")).isEqualTo("name");
    assertThat(selection.remark(id("users")))
        .contains("add (shop\\.users\\.name) to column.include");

    configure("", columns + ", (shop\\.users\\.name)", "");
    run("CREATE TABLE _users_new LIKE users");
    run("RENAME TABLE users TO _users_old, _users_new TO users");
    assertThat(withheldOf("users: id name")).isEmpty();
  }

  @Test
  void aTableThatWasThereBeforeTheListsIsNotInDoubt() {
    configure(PASSWORD, "", "");
    restartWith(selection.learning(columnsOf(TABLES)));
    run("CREATE TABLE IF NOT EXISTS admins (id INT, password INT)");
    assertThat(withheldOf(TABLES[1])).isEmpty();

    selection = null;
    configure(PASSWORD, "", "");
    restartWith(
        selection
            .knowingOf(Set.of(id("admins")))
            .seeingAll(tables(TABLES[0]), id("admins")::equals, table -> true));
    restartWith(selection.seeing(tables(TABLES[1])));
    assertThat(withheldOf(TABLES[1])).isEmpty();
  }

  @Test
  void aCopyOfAShownColumnNarrowsWhenItComesUnderAList() {
    configure(PASSWORD + ", shop\\.staff\\.password", "", "");
    Selection before =
        selection
            .seeingAll(tables(TABLES), table -> false, table -> true)
            .after(Logged.of("CREATE TABLE copy LIKE admins"));
    assertThat(before.after(Logged.of("RENAME TABLE copy TO staff")).isNarrowerThan(before))
        .isTrue();
  }

  @Test
  void anOnlineSchemaChangeNarrowsAtItsSwap() {
    configure(PASSWORD, "", "");
    Selection before =
        selection
            .seeingAll(tables("users: id secret"), table -> false, table -> true)
            .after(Logged.of("CREATE TABLE _users_new (id INT, password INT)"));
    assertThat(
            before
                .after(Logged.of("RENAME TABLE users TO _users_old, _users_new TO users"))
                .isNarrowerThan(before))
        .isTrue();
  }

  @Test
  void anIncludeListRestrictsOnlyTheTablesThatItNames() {
    start("", ".*\\.users\\.(id|name)", "");
    assertThat(withheldOf("users: id name password later")).isEqualTo("password later");
    assertThat(withheldOf("_users_new: id name password")).isEqualTo("password");
    assertThat(withheldOf(TABLES[1])).isEmpty();
    assertThat(Json.read(Json.write(shape), Shape.class)).isEqualTo(shape);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shop.orders: tenant = 7 | CREATE TABLE t (id INT, tenant INT)                  | t      | true
          shop.orders: tenant = 7 | CREATE TABLE t LIKE rates                            | t      | true
          shop.orders: tenant = 7 | CREATE TABLE t (id INT)                              | t      | false
          shop.orders: tenant = 7 | ALTER TABLE users ADD tenant INT                     | users  | true
          shop.orders: tenant = 7 | RENAME TABLE orders TO t                             | t      | true
          shop.orders: tenant = 7 | RENAME TABLE rates TO t                              | t      | false
          shop.orders: tenant = 7 | CREATE TABLE _orders_new LIKE orders                 | _orders_new | false
          shop.orders: tenant = 7 | CREATE TABLE _rates_new LIKE rates                   | _rates_new | false
          shop.orders: tenant = 7 | ALTER TABLE orders EXCHANGE PARTITION p WITH TABLE rates | rates | true
          shop.*: tenant = 7      | CREATE TABLE t (id INT, tenant INT)                  | t      | false
          shop.*: tenant = 7      | ALTER TABLE orders RENAME COLUMN tenant TO org       | orders | true
          shop.*: tenant = 7      | ALTER TABLE orders DROP tenant                       | orders | true
          shop.*: tenant = 7; shop.orders: total > 0 | ALTER TABLE orders DROP tenant    | orders | true
          shop.*: tenant = 7; shop.orders: total > 0 | RENAME TABLE orders TO t          | t      | true
          shop.*: tenant = 7; shop.orders: total > 0 | CREATE TABLE t LIKE orders        | t      | true
          """)
  void setsATableAsideThatMayShowFilteredRows(
      String filter, String statement, String table, boolean inDoubt) {
    start("", "", filter);
    run(statement);
    assertThat(selection.obstacle(id(table)) != null).isEqualTo(inDoubt);
    if (inDoubt) {
      String others = filter.replaceAll(";? *shop." + table + ":[^;]*", "");
      configure("", "", others + "; shop." + table + ": id > 0");
      assertThat(selection.obstacle(id(table))).isNull();
      configure("", "", others + "; `shop`.`" + table + "`: TRUE");
      assertThat(selection.obstacle(id(table))).isNull();
      assertThat(selection.shape().filterOf(id(table), List.of("id", "tenant"))).isNull();
    }
  }

  @ParameterizedTest
  @CsvSource({"orders, t: id tenant total", "orders, t: id org total", "*, t: id org total"})
  void setsAFilteredTableAsideThatWasRenamedInAGap(String filtered, String renamed) {
    start("", "", "shop." + filtered + ": tenant = 7");
    seeAll(TABLES[0], renamed, TABLES[3]);
    assertThatThrownBy(() -> selection.project(table(renamed)))
        .isInstanceOf(TableRefusal.class)
        .hasMessageContainingAll("row.filter", "`shop`.`t`: TRUE", "table.exclude.list");
    assertThat(selection.obstacle(id("rates"))).isNull();
  }

  @Test
  void aWildcardHoldsBesideATablesOwnFilter() {
    start("", "", "shop.*: tenant = 7; shop.orders: total > 0");
    assertThat(shape.filterOf(id("orders"), List.of("id", "TENANT", "total")).columns())
        .containsExactly("total", "tenant");
    assertThat(shape.filterOf(id("users"), List.of("id"))).isNull();
  }

  @Test
  void onlyANewPatternCanBeATypingError() {
    start(PASSWORD, "", "shop.orders: tenant = 7");
    Map<TableId, List<String>> left = Map.of(id("users"), List.of("id"));
    configure(PASSWORD + ", shop\\.users\\.typo", "", "shop.orders: tenant = 7; shop.*: org = 1");
    assertThat(selection.mistakes(left))
        .satisfiesExactly(
            pattern -> assertThat(pattern).contains("typo", "matches no column"),
            filter -> assertThat(filter).contains("shop.*"));
    assertThat(selection.mistakes(Map.of(id("users"), List.of(), id("t"), List.of("org"))))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ALTER TABLE users DROP password, CHANGE name password TEXT | true
          RENAME TABLE users TO t, admins TO users                   | true
          RENAME TABLE orders TO t, rates TO orders                  | true
          ALTER TABLE users CHANGE password pw TEXT                  | false
          CREATE TABLE _orders_new LIKE orders                       | false
          """)
  void saysWhenWhatWasShownComesToBeWithheld(String statement, boolean narrower) {
    configure(PASSWORD, "", "shop.orders: tenant = 7");
    Selection before = selection.seeingAll(tables(TABLES), table -> false, table -> true);
    assertThat(before.after(Logged.of(statement)).isNarrowerThan(before)).isEqualTo(narrower);
  }

  @Test
  void setsNamesakesAsideOnceItsMemoryIsLost() {
    configure(PASSWORD, "", "");
    restartWith(selection.distrusting(columnsOf(TABLES)));
    assertThat(selection.obstacle(id("users"))).isNull();
    assertThat(selection.obstacle(id("admins"))).contains("column.include.list");
    configure(PASSWORD, "shop\\.admins\\..*", "");
    assertThat(selection.obstacle(id("admins"))).isNull();
  }

  @Test
  void anExcludedTablesShadowsAreExcludedToo() {
    TableFilter tables = new TableFilter(List.of(), List.of(), List.of("shop\\.secrets"));
    assertThat(tables.matches(id("_secrets_new"))).isFalse();
    assertThat(tables.matches(id("_users_new"))).isTrue();
  }

  /** A table that is set aside from the start, as for its engine, comes without its columns. */
  @ParameterizedTest
  @CsvSource({
    "RENAME TABLE visits TO moved, true",
    "RENAME TABLE visits TO moved; ALTER TABLE moved ENGINE = InnoDB, true",
    "ALTER TABLE moved ENGINE = InnoDB, true",
    "ALTER TABLE visits ENGINE = InnoDB, false"
  })
  void aTableWhoseColumnsWereNeverSeenKeepsItsSecretUnderAnotherName(String script, boolean moved) {
    configure("shop\\.visits\\.secret", "", "");
    restartWith(
        selection
            .knowingOf(Set.of(id("visits")))
            .seeingAll(tables(TABLES), id("visits")::equals, table -> false)
            .accepted());
    Stream.of(script.split(";")).forEach(this::run);
    String table = (moved ? "moved" : "visits") + ": id password secret";
    restartWith(selection.seeing(tables(table)));
    assertThat(withheldOf(table)).isEqualTo("secret");
  }

  private void start(String exclude, String include, String filter) {
    configure(exclude, include, filter);
    seeAll(TABLES);
  }

  private void configure(String exclude, String include, String filter) {
    shape =
        Shape.parse(
            new ColumnFilter(List.of(exclude.split(",")), List.of(include.split(","))), filter);
    restartWith(selection == null ? Selection.of(table -> true, shape, null) : selection);
  }

  private void restartWith(Selection stored) {
    selection = Selection.of(table -> true, shape, StoredDoubts.read(StoredDoubts.write(stored)));
  }

  private void run(String statement) {
    restartWith(selection.after(Logged.of(statement.strip())));
  }

  private void seeAll(String... tables) {
    List<TableId> old = tables(TABLES).stream().map(TableDefinition::id).toList();
    restartWith(
        selection.seeingAll(tables(tables), table -> false, t -> !old.contains(t)).accepted());
  }

  private String withheldOf(String text) {
    TableDefinition table = table(text);
    return String.join(" ", selection.columns().among(table.id(), table.columnNames()));
  }

  private static Map<TableId, List<String>> columnsOf(String... texts) {
    return tables(texts).stream()
        .collect(Collectors.toMap(TableDefinition::id, TableDefinition::columnNames));
  }

  private static TableId id(String name) {
    return new TableId("shop", name);
  }

  private static List<TableDefinition> tables(String... texts) {
    return Stream.of(texts).map(SelectionTest::table).toList();
  }

  private static TableDefinition table(String text) {
    String[] parts = text.split(": ");
    String columns =
        Stream.of(parts[1].split(" "))
            .map(
                c ->
                    c.replaceAll("^(\\w+)", "`$1` int")
                        .replaceAll("=(.*)", " GENERATED ALWAYS AS ((`$1` + 1)) STORED"))
            .collect(Collectors.joining(", "));
    CreateTable table =
        CreateTableParser.parse(
            id(parts[0]), "CREATE TABLE `t` (" + columns + ") ENGINE=InnoDB", Collation::named);
    return table.definitionWith(table.columns().stream().map(ColumnClause::definition).toList());
  }
}
