package dev.lockstep.source.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.ddl.Logged;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.table.DatabaseList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StateDatabaseChangesTest {
  private static final DatabaseList BEFORE =
      DatabaseList.of(List.of("s*", "stated")).passingOver(Stream.of("s1", "s2"));

  /** The server still has a sink's state in s2, and no longer in s1. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CREATE TABLE s3.checkpoint (connector INT, kafka_offset INT, `force_state` INT)     | s1 s2 s3
          CREATE TABLE s3.table_status (connector INT, source_table INT, replicated INT)      | s1 s2 s3
          CREATE TABLE s3.checkpoint (connector INT, kafka_offset INT, KEY force_state (id))  | s1 s2
          CREATE TABLE s3.checkpoint LIKE s3.t                                                | s1 s2
          CREATE TABLE s3.t (connector INT, kafka_offset INT, force_state INT)                | s1 s2
          CREATE TABLE x.checkpoint (connector INT, kafka_offset INT, force_state INT)        | s1 s2
          CREATE TABLE stated.checkpoint (connector INT, kafka_offset INT, force_state INT)   | s1 s2
          CREATE TABLE s1.checkpoint (connector INT, kafka_offset INT, force_state INT)       | s1 s2
          DROP DATABASE s1                                                                    | s2
          DROP DATABASE s2                                                                    | s1 s2
          DROP TABLE shop.t, s1.table_status                                                  | s2
          RENAME TABLE s1.checkpoint TO x.kept                                                | s2
          DROP TABLE s1.trial                                                                 | s1 s2
          """)
  void followsTheTablesThatMarkAStateDatabase(String sql, String expected) throws Exception {
    LoggedStatement logged = Logged.of(sql);

    DatabaseList after =
        StateDatabaseChanges.after(
            BEFORE, logged, Statements.classify(logged), () -> List.of("s2"));

    assertThat(after).isEqualTo(BEFORE.passingOver(Stream.of(expected.split(" "))));
  }
}
