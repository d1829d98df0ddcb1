package dev.lockstep.testbed.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.accounts.AccountChoices;
import dev.lockstep.admin.accounts.AccountDiff;
import dev.lockstep.admin.accounts.AccountName;
import dev.lockstep.admin.accounts.AccountScope;
import dev.lockstep.admin.accounts.RoutineGrants;
import dev.lockstep.admin.accounts.ServerSettings;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.fence.Opening;
import dev.lockstep.admin.fence.ReadOnlyFence;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Accounts go from 8.0, where the database is shop, to a later version, where it is new_shop. */
class AccountsIT {
  private static final AccountChoices UNASKED = new AccountChoices(List.of(), List.of());
  private static final String ROUTINE = "CREATE PROCEDURE Pay() DO 1";

  private static MySqlServer old;
  private static MySqlServer next;

  private final AdminSession source = Admins.open(old, "root");
  private final AdminSession target = Admins.open(next, "root");
  private Set<AccountName> definers = Set.of();
  private List<String> excluded = List.of();

  @BeforeAll
  static void startServers() {
    old = MySqlServer.startVersion("8.0.33");
    next = MySqlServer.start();
  }

  @AfterAll
  static void stopServers() {
    old.close();
    next.close();
  }

  @BeforeEach
  void createDatabases() {
    String table = "CREATE TABLE t (id INT PRIMARY KEY, Note TEXT)";
    old.execute("CREATE DATABASE other", "CREATE DATABASE shop", "USE shop", table, ROUTINE);
    next.execute("CREATE DATABASE new_shop", "USE new_shop", table);
  }

  @AfterEach
  void reset() {
    source.close();
    target.close();
    for (MySqlServer server : List.of(old, next)) {
      server
          .column(
              "SELECT CONCAT(QUOTE(User), '@', QUOTE(Host)) FROM mysql.user WHERE User NOT REGEXP"
                  + " '^(root|mysql|lockstep_s)'")
          .forEach(account -> server.execute("DROP USER " + account));
      server.execute(
          "SET GLOBAL partial_revokes = OFF, GLOBAL time_zone = DEFAULT",
          "DROP DATABASE IF EXISTS other",
          "DROP DATABASE IF EXISTS shop",
          "DROP DATABASE IF EXISTS new_shop");
    }
  }

  private AccountDiff forth(AccountChoices choices) throws SQLException {
    return diff("shop", "new_shop", source, target, choices);
  }

  private AccountDiff back(AccountChoices choices) throws SQLException {
    return diff("new_shop", "shop", target, source, choices);
  }

  private AccountDiff diff(
      String name, String renamed, AdminSession from, AdminSession to, AccountChoices choices)
      throws SQLException {
    AccountScope scope =
        new AccountScope(
            List.of(name),
            RenameRules.parse(List.of(name + ":" + renamed), List.of()),
            object -> true,
            Set.of(Account.SOURCE.user(), Account.SINK.user()),
            definers,
            definers,
            excluded);
    return new AccountDiff(scope, choices, from.connection(), to.connection(), to.address());
  }

  private static String problems(Check check) {
    return Failure.messages(check.problems());
  }

  private static List<String> grants(MySqlServer server, String account) {
    return server.column("SHOW GRANTS FOR " + account);
  }

  private static void run(MySqlServer server, String user, String password, String statement)
      throws SQLException {
    try (Connection session = Admins.logIn(server, user, password)) {
      Queries.execute(session, statement);
    }
  }

  @Test
  void refusesWhileAnApplicationUsesARootAccountThatTheTargetLacks() throws SQLException {
    old.execute("CREATE USER root@'10.%'", "CREATE USER `debian-sys-maint`@localhost");
    try (Connection application = old.connect()) {
      assertThat(problems(forth(UNASKED).check())).isEmpty();
      application.setCatalog("shop");
      assertThat(problems(forth(UNASKED).check())).contains("--exclude root@10.%");
      excluded = List.of("root@10.%");
      assertThat(problems(forth(UNASKED).check())).isEmpty();
      assertThat(forth(UNASKED).lines()).isEmpty();
    } finally {
      old.execute("DROP USER root@'10.%'");
    }
  }

  @Test
  void createsAccountsWithTheirPasswordsAndGrantsOfEveryLevel() throws SQLException {
    old.execute(
        "CREATE ROLE writer, reader",
        "GRANT SELECT ON `sho%`.* TO reader",
        "GRANT INSERT ON shop.* TO writer WITH GRANT OPTION",
        "GRANT reader TO writer WITH ADMIN OPTION",
        "CREATE USER app IDENTIFIED BY 'first' DEFAULT ROLE writer WITH MAX_USER_CONNECTIONS 7"
            + " FAILED_LOGIN_ATTEMPTS 9 PASSWORD_LOCK_TIME UNBOUNDED COMMENT 'the shop''s'",
        "ALTER USER app IDENTIFIED BY 'second' RETAIN CURRENT PASSWORD",
        "CREATE USER `o'dd?`@'10.%' REQUIRE SUBJECT 'it''s' AND ISSUER 'x'",
        "GRANT PROCESS, SET_USER_ID ON *.* TO `o'dd?`@'10.%'",
        "GRANT BACKUP_ADMIN ON *.* TO `o'dd?`@'10.%' WITH GRANT OPTION",
        "GRANT PROXY ON app TO `o'dd?`@'10.%'",
        "CREATE VIEW shop.v AS SELECT 1 one",
        "GRANT SELECT ON shop.v TO app",
        "GRANT UPDATE (note) ON shop.t TO app",
        "GRANT EXECUTE ON PROCEDURE shop.pay TO app",
        "GRANT DELETE ON other.* TO app",
        "CREATE USER stranger",
        "GRANT ALL ON other.* TO stranger");

    AccountDiff diff = forth(UNASKED);
    assertThat(diff.lines())
        .extracting(AccountDiff.Line::account)
        .containsExactly("app@%", "o'dd?@10.%", "reader@%", "writer@%");
    assertThat(problems(diff.check())).isEmpty();
    assertThat(diff.apply()).isEmpty();
    next.execute("USE new_shop", ROUTINE);
    assertThat(forth(UNASKED).apply()).as("a later run gives the grant that had to wait").isEmpty();

    assertThat(forth(UNASKED).lines()).isEmpty();
    assertThat(back(UNASKED).lines()).filteredOn(AccountDiff.Line::due).isEmpty();
    run(next, "app", "first", "INSERT INTO new_shop.t SELECT COUNT(*), '' FROM new_shop.t");
    run(next, "app", "second", "CALL new_shop.pay()");
    assertThat(grants(next, "app"))
        .containsExactlyInAnyOrder(
            "GRANT USAGE ON *.* TO `app`@`%`",
            "GRANT UPDATE (`note`) ON `new_shop`.`t` TO `app`@`%`",
            "GRANT SELECT ON `new_shop`.`v` TO `app`@`%`",
            "GRANT EXECUTE ON PROCEDURE `new_shop`.`pay` TO `app`@`%`",
            "GRANT `writer`@`%` TO `app`@`%`");
    assertThat(grants(next, "`o'dd?`@'10.%'").toString())
        .contains("PROCESS", "BACKUP_ADMIN ON *.* TO `o'dd?`@`10.%` WITH GRANT OPTION", "PROXY")
        .containsAnyOf("SET_ANY_DEFINER", "SET_USER_ID");
    assertThat(next.column("SELECT User FROM mysql.user")).doesNotContain("lockstep_unfinished");

    RoutineGrants kept = RoutineGrants.read(target.connection(), new TableId("new_shop", "Pay"));
    next.execute("USE new_shop", "DROP PROCEDURE pay", ROUTINE);
    kept.restore();
    run(next, "app", "second", "CALL new_shop.pay()");
  }

  @Test
  void altersAnAccountOnlyWhenAskedByName() throws SQLException {
    old.execute("CREATE USER app IDENTIFIED BY 'right'", "GRANT SELECT, INSERT ON shop.* TO app");
    next.execute(
        "CREATE ROLE own",
        "GRANT SELECT ON *.* TO own",
        "CREATE USER app IDENTIFIED BY 'wrong' DEFAULT ROLE own");
    List<String> before = grants(next, "app");

    AccountDiff unasked = forth(UNASKED);
    assertThat(unasked.apply()).isEmpty();
    assertThat(problems(unasked.check()))
        .contains("password hash", "lacks INSERT ON `new\\_shop`.*", "--alter-account app@%")
        .doesNotContain("SELECT", "$A$", "2441");
    assertThat(grants(next, "app")).isEqualTo(before);

    assertThat(forth(new AccountChoices(List.of("app@%"), List.of("app@%"))).apply()).isEmpty();
    run(next, "app", "wrong", "INSERT INTO new_shop.t VALUES (1, '')");
    assertThat(forth(new AccountChoices(List.of("'app'@'%'"), List.of())).apply()).isEmpty();
    run(next, "app", "right", "SELECT * FROM new_shop.t");
    old.execute("ALTER USER app IDENTIFIED BY ''");
    assertThat(forth(new AccountChoices(List.of("app@%"), List.of())).apply()).isEmpty();
    run(next, "app", "", "SELECT * FROM new_shop.t");
    assertThat(forth(UNASKED).lines())
        .extracting(AccountDiff.Line::account)
        .containsExactly("own@%");
  }

  @Test
  void namesAMissingPluginAndCopiesAPartialRevokeOnceItCan() throws SQLException {
    old.execute(
        "SET GLOBAL partial_revokes = ON",
        "CREATE USER legacy IDENTIFIED WITH mysql_native_password BY 'x', narrow",
        "GRANT SELECT, DELETE ON *.* TO narrow",
        "REVOKE DELETE ON shop.* FROM narrow");

    AccountDiff diff = forth(UNASKED);
    assertThat(problems(diff.check())).contains("SET PERSIST partial_revokes = ON");
    if (!next.value("SELECT VERSION()").startsWith("8.0")) {
      assertThat(problems(diff.check())).contains("`legacy`@`%` logs in by mysql_native_password");
      assertThat(diff.toApply()).isEmpty();
    }

    next.execute("SET GLOBAL partial_revokes = ON");
    excluded = List.of("legacy@%");
    assertThat(forth(UNASKED).apply()).isEmpty();
    assertThat(forth(UNASKED).lines()).isEmpty();
    assertThat(grants(next, "narrow")).contains("REVOKE DELETE ON `new_shop`.* FROM `narrow`@`%`");
  }

  @Test
  void anExcludedDefinerMustHaveTheRightsThatItsRolesGaveIt() throws SQLException {
    old.execute(
        "CREATE ROLE owning",
        "GRANT TRIGGER ON shop.t TO owning",
        "GRANT INSERT ON *.* TO owning",
        "CREATE USER owner DEFAULT ROLE owning");
    next.execute("CREATE USER owner");
    definers = Set.of(AccountName.parse("owner@%"), AccountName.parse("root@localhost"));
    excluded = List.of("owner@%", "owning@%");

    String advice = problems(forth(UNASKED).check());
    assertThat(advice).contains("GRANT TRIGGER ON `new_shop`.`t` TO `owner`@`%`;");
    next.script("new_shop", advice.substring(advice.indexOf("GRANT")));
    assertThat(problems(forth(UNASKED).check())).isEmpty();
  }

  @Test
  void theWayBackGetsNewAccountsWithoutOpeningTheFence() throws SQLException {
    old.execute("CREATE USER app", "GRANT ALL ON *.* TO app");
    assertThat(forth(UNASKED).apply()).isEmpty();
    new ReadOnlyFence(source).loosenFor(List.of(Account.SINK.user()));
    try {
      assertThat(forth(UNASKED).lines()).isEmpty();
      assertThat(back(UNASKED).lines()).isEmpty();

      next.execute("CREATE USER late IDENTIFIED BY 'pw'", "GRANT ALL ON *.* TO late");
      assertThat(problems(back(UNASKED).check())).isEmpty();
      assertThat(back(UNASKED).apply()).isEmpty();
      assertThat(back(UNASKED).lines()).isEmpty();
      assertThat(grants(old, "late").toString()).doesNotContain("SUPER", ",CONNECTION_ADMIN");
    } finally {
      new Opening(source).open();
    }
    assertThat(grants(old, "late").toString()).contains("SUPER", ",CONNECTION_ADMIN");
    run(old, "late", "pw", "INSERT INTO shop.t VALUES (1, '')");
  }

  @Test
  void comparesWhatSettingsMeanAndPassesStockServers() throws SQLException {
    assertThat(settings()).isEmpty();

    old.execute("SET GLOBAL time_zone = '+02:17'");
    assertThat(settings()).contains("SET PERSIST time_zone = '+02:17';");
    assertThat(settings("time_zone")).isEmpty();
  }

  private String settings(String... accepted) throws SQLException {
    return problems(
        ServerSettings.compare(
            source.connection(), target.connection(), target.address(), List.of(accepted)));
  }
}
