package dev.lockstep.testbed.preflight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Connector;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** MySQL hides from an account the tables, columns and triggers that it has no privilege on. */
class GrantsIT {
  private final Pipeline pipeline =
      Pipeline.create()
          .sql(
              "CREATE TABLE a (id INT PRIMARY KEY)",
              "CREATE TABLE b (id INT PRIMARY KEY, v INT)",
              "INSERT INTO a VALUES (1)");
  private final String database = pipeline.database();
  private final String user = database + "_user";
  private final Connector source = pipeline.sourceConnector();

  @AfterEach
  void close() {
    pipeline.close();
  }

  private void logIn(Connector connector, MySqlServer server, String global) {
    server.execute(
        "CREATE USER " + user + " IDENTIFIED BY 'secret'",
        "GRANT %s ON *.* TO %s".formatted(global, user));
    connector.set("database.user", user).set("database.password", "secret");
  }

  private static void follow(String advice, MySqlServer server) {
    assertThat(advice).contains("GRANT ");
    Pattern.compile("GRANT .*;").matcher(advice).results().forEach(g -> server.execute(g.group()));
  }

  @Test
  void grantsOnTablesAreEnoughOnlyForTablesThatAreNamed() {
    logIn(source, pipeline.source(), "REPLICATION SLAVE, REPLICATION CLIENT");
    pipeline.sql("GRANT SELECT ON a TO " + user, "GRANT SELECT (id) ON b TO " + user);

    assertThat(source.validate()).containsOnlyKeys("database.user");
    source.set("table.include.list", database + ".a," + database + ".b");
    assertThat(source.validate().get("database.user")).contains("`b`").doesNotContain("`a`");
    source.set("table.include.list", database + "\\.a.*");
    assertThat(source.validate()).containsOnlyKeys("database.user");

    source.set("table.include.list", database + ".a");
    pipeline.sink().expectOnly("a");
    pipeline.start().awaitVerified().awaitEqual();
  }

  @Test
  void aGrantThatIsRevokedStopsTheSourceUntilItIsBack() {
    logIn(source, pipeline.source(), "REPLICATION SLAVE, REPLICATION CLIENT");
    pipeline.sql("GRANT SELECT ON * TO " + user, "GRANT SELECT ON a TO " + user);
    pipeline.start().awaitVerified();

    pipeline.sql("REVOKE SELECT ON * FROM " + user);
    assertThat(pipeline.awaitSourceFailure()).contains("GRANT SELECT ON");
    pipeline.sql("CREATE TABLE c (id INT PRIMARY KEY)", "INSERT INTO c VALUES (1)");
    pipeline.worker().client().restart(source.name());

    follow(pipeline.awaitSourceFailure(), pipeline.source());
    pipeline.startSource().awaitEqual();
  }

  @Test
  void aNarrowerGrantOnTheDatabaseHidesAWiderOne() {
    logIn(source, pipeline.source(), "REPLICATION SLAVE, REPLICATION CLIENT");
    String wider = database.substring(0, database.length() - 1).replace("_", "\\_") + "%";
    pipeline.sql("GRANT SELECT ON `%s`.* TO %s".formatted(wider, user));
    assertThat(source.validate()).isEmpty();

    pipeline.sql("GRANT EXECUTE ON `%s`.* TO %s".formatted(database.replace("_", "\\_"), user));

    assertThat(source.validate()).containsOnlyKeys("database.user");
    follow(source.validate().get("database.user"), pipeline.source());
    // Validation finds the table only if the server shows it.
    assertThat(source.set("table.include.list", ".*\\.b").validate()).isEmpty();
  }

  @Test
  void aPartialRevokeCountsUntilARoleMakesUpForIt() {
    pipeline.sql("SET GLOBAL partial_revokes = ON");
    try {
      logIn(source, pipeline.source(), "SELECT, REPLICATION SLAVE, REPLICATION CLIENT");
      pipeline.sql("REVOKE SELECT ON * FROM " + user, "GRANT SELECT ON a TO " + user);
      String role = database + "_role";
      pipeline.sql("CREATE ROLE " + role, "GRANT SELECT ON * TO " + role);
      pipeline.sql("GRANT %s TO %s".formatted(role, user));
      assertThat(source.validate()).containsOnlyKeys("database.user");

      pipeline.sql("SET DEFAULT ROLE ALL TO " + user);
      assertThat(source.set("table.include.list", ".*\\.b").validate()).isEmpty();
    } finally {
      pipeline.sql("DROP USER IF EXISTS " + user, "SET GLOBAL partial_revokes = OFF");
    }
  }

  @Test
  void theSinkNeedsItsPrivilegesOnEveryTable() {
    MySqlServer target = pipeline.sink().target();
    Connector sink = pipeline.sink().connector();
    logIn(sink, target, "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, REFERENCES");
    String copy = pipeline.sink().database();
    target.execute("GRANT CREATE, TRIGGER ON %s.a TO %s".formatted(copy, user));

    assertThat(sink.validate()).containsOnlyKeys("database.user");
    assertThat(sink.set("table.include.list", database + "\\.a").validate()).isEmpty();

    // Without a rename, only the stream says which tables the sink will own.
    target.execute("GRANT CREATE, TRIGGER ON %s.a TO %s".formatted(database, user));
    sink.set("table.include.list", null).set("database.rename", null);
    String failure = pipeline.start().awaitSinkFailure();
    assertThat(failure).contains("TRIGGER", "`b`");
    follow(failure, target);
    sink.start();
    pipeline.await("both tables are there", () -> target.tables(database).size() == 2);
  }
}
