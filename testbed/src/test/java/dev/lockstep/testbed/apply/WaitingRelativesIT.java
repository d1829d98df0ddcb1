package dev.lockstep.testbed.apply;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.ddl.RandomDdlIT;
import dev.lockstep.testbed.ddl.RandomStatements;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * DDL beside a table that waits for a new copy, and so has its old shape on the target. The source
 * connector is stopped meanwhile, so that no schema record ends the wait early.
 */
class WaitingRelativesIT {
  private static final String CANNOT_BE_REPLAYED = " ADD n INT AUTO_INCREMENT UNIQUE";

  private final Pipeline pipeline = Pipeline.create();

  @AfterEach
  void stop() {
    pipeline.close();
  }

  private void endsEqualAfter(String... statements) {
    pipeline.sql(
        "CREATE TABLE p (id INT PRIMARY KEY)",
        "CREATE TABLE c (id INT PRIMARY KEY, up INT)",
        "INSERT INTO p VALUES (1), (2)",
        "INSERT INTO c VALUES (1, 1), (2, 2)");
    pipeline.start().awaitVerified().sourceConnector().stop();
    pipeline.sql(statements).sourceConnector().start();
    pipeline.awaitEqual().awaitVerified();
  }

  @Test
  void aCascadeThatIsGoneAgain() {
    endsEqualAfter(
        "ALTER TABLE p" + CANNOT_BE_REPLAYED,
        "ALTER TABLE c ADD CONSTRAINT k FOREIGN KEY (up) REFERENCES p (id) ON DELETE CASCADE",
        "DELETE FROM p WHERE id = 1",
        "ALTER TABLE c DROP FOREIGN KEY k");
  }

  @Test
  void aForeignKeyToAColumnThatTheTargetLacks() {
    endsEqualAfter(
        "ALTER TABLE p" + CANNOT_BE_REPLAYED,
        "ALTER TABLE c ADD FOREIGN KEY (up) REFERENCES p (n)");
  }

  @Test
  void aParentThatAnOldForeignKeyHoldsBack() {
    endsEqualAfter(
        "ALTER TABLE c ADD CONSTRAINT k FOREIGN KEY (up) REFERENCES p (id)",
        "ALTER TABLE c DROP FOREIGN KEY k," + CANNOT_BE_REPLAYED,
        "ALTER TABLE p MODIFY id BIGINT");
  }

  @Test
  void aConstraintNameThatIsStillTaken() {
    endsEqualAfter(
        "ALTER TABLE c ADD CONSTRAINT k CHECK (id > 0)",
        "ALTER TABLE c DROP CHECK k," + CANNOT_BE_REPLAYED,
        "ALTER TABLE p ADD CONSTRAINT k CHECK (id > 0)");
  }

  @Test
  void aParentThatIsRenamed() {
    endsEqualAfter(
        "ALTER TABLE c ADD FOREIGN KEY (up) REFERENCES p (id)",
        "ALTER TABLE c" + CANNOT_BE_REPLAYED,
        "RENAME TABLE p TO q",
        "ALTER TABLE q RENAME COLUMN id TO code");
  }

  static IntStream seeds() {
    return RandomDdlIT.seeds();
  }

  /** {@code -Dseeds=FIRST-LAST} makes it longer. */
  @ParameterizedTest
  @MethodSource("seeds")
  void randomStatements(int seed) throws SQLException {
    RandomStatements statements = RandomStatements.withCopies(seed);
    try (Connection session = pipeline.source().connect()) {
      session.setCatalog(pipeline.database());
      for (int i = 0; i < 4; i++) {
        pipeline.sql("CREATE TABLE t" + i + " (id INT PRIMARY KEY, up INT, c0 INT)");
      }
      pipeline.start().awaitVerified();
      for (int round = 0; round < 3; round++) {
        pipeline.sourceConnector().stop();
        statements.run(session, 12);
        pipeline.sourceConnector().start();
        statements.run(session, 4);
        pipeline.awaitEqual();
      }
      pipeline.awaitVerified();
    }
  }
}
