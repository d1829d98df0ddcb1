package dev.lockstep.testbed.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.MySqlServer;
import java.util.Locale;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that ignore the letter case of tables' names, and tables that would share a name. */
class NameCaseIT {
  private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY)";

  private static MySqlServer folding;

  @BeforeAll
  static void startServer() {
    folding = MySqlServer.start("--lower-case-table-names=1");
  }

  @AfterAll
  static void stopServer() {
    folding.close();
  }

  @Test
  void aTargetThatIgnoresCaseFollowsDdlAndCascades() {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), folding)) {
      String copy = pipeline.sink().database().toUpperCase(Locale.ROOT);
      follow(pipeline.sinkConfig("database.rename", pipeline.database() + ":" + copy), "Parent");
      assertThat(pipeline.tableStatus().get("élder").text("source_table")).isEqualTo("Élder");

      pipeline.sql("RENAME TABLE Child TO CHILD", "DELETE FROM Élder WHERE id = 4").awaitCaughtUp();
      pipeline.await("the new name is known", () -> sourceName(pipeline, "child").equals("CHILD"));
      assertSameRows(pipeline.awaitVerified());
    }
  }

  @Test
  void aSourceThatIgnoresCaseIsFollowedInAnySpelling() {
    try (Pipeline pipeline = Pipeline.on(folding, Shared.target())) {
      follow(pipeline, pipeline.database().toUpperCase(Locale.ROOT) + ".PARENT");
    }
  }

  private static void follow(Pipeline pipeline, String parent) {
    String child =
        "CREATE TABLE %s (id INT PRIMARY KEY, p INT, CHECK (id > 0),"
            + " FOREIGN KEY (p) REFERENCES %s (id) ON DELETE CASCADE ON UPDATE CASCADE)";
    pipeline.sql(
        "CREATE TABLE Parent (id INT PRIMARY KEY)",
        child.formatted("Child", parent),
        "INSERT INTO Parent VALUES (1), (2), (3), (4)",
        "INSERT INTO Child SELECT id, id FROM Parent");
    pipeline.sourceConfig("checksum.interval.ms", 200).start().awaitVerified();
    Copies copies = Copies.fromNowOn(pipeline);
    pipeline.sql(
        "DELETE FROM Parent WHERE id = 1",
        child.formatted("Late", parent),
        "INSERT INTO Late SELECT id, id FROM Parent",
        "ALTER TABLE " + parent + " ADD v INT",
        "ALTER TABLE Child ADD CHECK (id < 99), ADD q INT",
        "ALTER TABLE Child ADD FOREIGN KEY (q) REFERENCES " + parent + " (id)",
        "UPDATE Parent SET id = 20 WHERE id = 2",
        "RENAME TABLE " + parent + " TO Élder, Late TO Later",
        "DELETE FROM Élder WHERE id = 3",
        "ALTER TABLE Later DROP FOREIGN KEY Later_ibfk_1",
        "DELETE FROM Élder WHERE id = 20");
    pipeline.awaitCaughtUp().awaitVerified().sink().connector().start();
    pipeline.sink().awaitVerifiedAgain();

    assertSameRows(pipeline);
    assertThat(pipeline.sink().target().tables(pipeline.sink().database()))
        .containsExactlyInAnyOrder("élder", "child", "later");
    assertThat(copies.names()).isEmpty();
  }

  private static void assertSameRows(Pipeline pipeline) {
    for (String table : pipeline.source().tables(pipeline.database())) {
      String rows = "SELECT * FROM %s.%s ORDER BY id";
      String copy = table.toLowerCase(Locale.ROOT);
      assertThat(pipeline.sink().target().query(rows.formatted(pipeline.sink().database(), copy)))
          .isEqualTo(pipeline.source().query(rows.formatted(pipeline.database(), table)));
    }
  }

  private static String sourceName(Pipeline pipeline, String table) {
    return pipeline.tableStatus().get(table).text("source_table");
  }

  @Test
  void generatedNamesThatADumpSpellsOutStillFollowTheirTable() {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), folding)) {
      pipeline.sql(TABLE).start().awaitVerified();
      pipeline.sql(
          "CREATE TABLE Child (id INT PRIMARY KEY, CONSTRAINT Child_chk_1 CHECK (id > 0),"
              + " CONSTRAINT `Child_ibfk_1` FOREIGN KEY (id) REFERENCES t (id))",
          "ALTER TABLE Child ADD CHECK (id < 9)",
          "RENAME TABLE Child TO Kid",
          "ALTER TABLE Kid DROP FOREIGN KEY Kid_ibfk_1",
          "INSERT INTO Kid VALUES (1)");
      assertSameRows(pipeline.awaitCaughtUp().awaitVerified());
    }
  }

  /**
   * InnoDB orders cascades by database and name, and that order decides whether the grandchild
   * stays.
   */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void cascadesRunInTheOrderOfTheSourcesNames(boolean byDatabase) {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), folding)) {
      String database = pipeline.database();
      String other = pipeline.addDatabase("");
      String first = database + ".Z";
      String second = (byDatabase ? other : database) + ".a";
      String child =
          "CREATE TABLE %s (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES %s.t (id) ON DELETE"
              + " CASCADE)";
      pipeline.sinkConfig(
          "database.rename",
          "%s:%s,%s:a%s".formatted(database, pipeline.sink().database(), other, other));
      pipeline.sql(
          TABLE,
          child.formatted(first, database),
          child.formatted(second, database),
          "CREATE TABLE g (id INT PRIMARY KEY, x INT, FOREIGN KEY (x) REFERENCES %s (id) ON DELETE SET NULL, FOREIGN KEY (x) REFERENCES %s (id) ON DELETE CASCADE)"
              .formatted(first, second),
          "INSERT INTO t VALUES (1)",
          "INSERT INTO " + first + " VALUES (1)",
          "INSERT INTO " + second + " VALUES (1)",
          "INSERT INTO g VALUES (1, 1)");
      pipeline.sourceConfig("checksum.interval.ms", 0).start();
      pipeline.await(
          "all four are copied",
          () ->
              pipeline.sink().state().tables().stream()
                      .filter(row -> row.text("state").equals("copied"))
                      .count()
                  == 4);

      assertSameRows(pipeline.sql("DELETE FROM t").awaitCaughtUp());
    }
  }

  @Test
  void anExcludedParentIsNotTakenForItsNamesake() {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), folding)) {
      pipeline.sql(
          TABLE, "CREATE TABLE T LIKE t", "INSERT INTO t VALUES (1)", "INSERT INTO T VALUES (1)");
      pipeline.sinkConfig("table.exclude.list", pipeline.database() + ".T");
      pipeline.sink().expect(table -> !table.equals("T"));
      pipeline.sourceConfig("checksum.interval.ms", 0).start().awaitCopied();
      pipeline.sourceConnector().stop();

      pipeline.sql(
          "CREATE TABLE c (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES T (id) ON DELETE"
              + " CASCADE)",
          "INSERT INTO c VALUES (1)",
          "DELETE FROM t",
          "ALTER TABLE c DROP FOREIGN KEY c_ibfk_1");

      pipeline.startSource().awaitCaughtUp().awaitCopied();
      assertThat(folding.column("SELECT id FROM " + pipeline.sink().database() + ".c"))
          .containsExactly("1");
    }
  }

  @Test
  void aConfigMustSpellNamesAsSuchASourceLogsThem() {
    try (Pipeline pipeline = Pipeline.on(folding, Shared.target())) {
      String database = pipeline.database();
      pipeline.sql(TABLE, "CREATE TABLE Secret LIKE t");

      pipeline.sourceConfig("table.exclude.list", database + ".Secret");
      assertThat(pipeline.sourceConnector().validate().get("table.exclude.list"))
          .contains("Secret", "lower case");
      pipeline.sourceConfig("table.exclude.list", database + ".secret");
      assertThat(pipeline.sourceConnector().validate()).isEmpty();
      pipeline.sourceConfig("database.include.list", database.toUpperCase(Locale.ROOT));
      assertThat(pipeline.sourceConnector().validate().get("database.include.list"))
          .contains("lower case");
    }
  }

  @Test
  void namesThatDifferOnlyInCaseAreOneTableWhereTheServerSaysSo() {
    try (Pipeline merging = Pipeline.on(Shared.source(), folding);
        Pipeline loop = Pipeline.on(folding, folding)) {
      merging.sql(TABLE, "CREATE TABLE T LIKE t").start();
      assertThat(merging.awaitSinkFailure()).contains("would both become");
      assertThat(folding.tables(merging.sink().database())).isEmpty();

      String upper = loop.database().toUpperCase(Locale.ROOT);
      loop.sinkConfig("database.rename", loop.database() + ":" + upper).sinkConfig("force", true);
      loop.sql(TABLE, "INSERT INTO t VALUES (1)").start();
      assertThat(loop.awaitSinkFailure()).contains("the source's own server");
      assertThat(folding.column("SELECT id FROM " + upper + ".t")).containsExactly("1");
    }
  }

  @Test
  void aNewTableNeverTakesTheNameOfOneThatDiffersInCase() {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), folding)) {
      refusesNamesake(pipeline, pipeline.database() + ".T", "CREATE TABLE %s (id INT PRIMARY KEY)");
    }
  }

  @Test
  void aNewTableNeverTakesTheNameOfOneWhoseDatabaseIsRenamed() {
    try (Pipeline pipeline = Pipeline.create()) {
      String other = pipeline.addDatabase("_other");
      pipeline.sinkConfig("database.rename", other + ":" + pipeline.database());
      pipeline.sql(
          TABLE.replace(" t ", " " + other + ".t "), "INSERT INTO " + other + ".t VALUES (1)");
      String rows = "SELECT id FROM " + pipeline.database() + ".t";
      pipeline.start();
      pipeline.await(
          "t is verified",
          () ->
              pipeline.sink().state().tables().stream()
                  .anyMatch(row -> row.text("state").equals("verified")));

      pipeline.sql(TABLE, "INSERT INTO t VALUES (2)");

      assertThat(pipeline.awaitSinkFailure()).contains("would both become");
      assertThat(pipeline.sink().target().column(rows)).containsExactly("1");
    }
  }

  @Test
  void aTableThatComesIntoScopeNeverTakesTheNameOfAnother() {
    try (Pipeline pipeline = Pipeline.on(Shared.source(), folding)) {
      String outside = pipeline.source().freshDatabase() + ".u";
      pipeline.sql("CREATE TABLE " + outside + " (id INT PRIMARY KEY)");
      refusesNamesake(pipeline, pipeline.database() + ".T", "RENAME TABLE " + outside + " TO %s");
    }
  }

  private static void refusesNamesake(Pipeline pipeline, String namesake, String statement) {
    String rows = "SELECT id FROM " + pipeline.sink().database() + ".t";
    pipeline.sql(TABLE, "INSERT INTO t VALUES (1)").start().awaitVerified();

    pipeline.sql(statement.formatted(namesake), "INSERT INTO " + namesake + " VALUES (2)");

    assertThat(pipeline.awaitSinkFailure()).contains("would both become");
    assertThat(folding.column(rows)).containsExactly("1");
    pipeline.sink().connector().reconfigure("table.exclude.list", namesake);
    pipeline.sql("INSERT INTO t VALUES (3)").awaitCaughtUp();
    assertThat(folding.column(rows)).containsExactly("1", "3");
  }
}
