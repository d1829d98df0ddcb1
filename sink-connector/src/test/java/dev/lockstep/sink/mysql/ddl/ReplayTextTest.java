package dev.lockstep.sink.mysql.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Logged;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.ServerContext;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayTextTest {
  private static final RenameRules RENAME =
      new RenameRules(Map.of("shop", "c"), Map.of(), NameCase.KEPT);

  private static String replay(String sql, String collation) {
    StatementText text = new StatementText(Logged.of(sql));
    return new String(
        new ReplayText(ParsedDdl.of(text), RENAME, new ConstraintNames(List.of()), collation, 9)
            .bytes(),
        UTF_8);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          CREATE TABLE t (a INT) START TRANSACTION | CREATE TABLE `c`.`t` (a INT) COLLATE=`latin1_bin`
          CREATE TABLE t (a INT) DATA DIRECTORY='/a', CHARSET ascii, INDEX DIRECTORY '/b' | CREATE TABLE `c`.`t` (a INT) CHARSET ascii
          ALTER TABLE t TABLESPACE a, ADD tablespace INT, TABLESPACE b | ALTER TABLE `c`.`t` ADD tablespace INT
          ALTER TABLE t ADD PARTITION (PARTITION p (SUBPARTITION s DATA DIRECTORY 'a')) | ALTER TABLE `c`.`t` ADD PARTITION (PARTITION p (SUBPARTITION s ))
          ALTER TABLE t ALGORITHM INSTANT, LOCK=NONE | ALTER TABLE `c`.`t` ALGORITHM DEFAULT , LOCK= DEFAULT
          ALTER TABLE t /*!90000 ,RENAME mysql.user */ FORCE; | ALTER TABLE `c`.`t` /**/FORCE
          """)
  void leavesOutWhatBelongsToTheSource(String sql, String expected) {
    assertThat(replay(sql, "latin1_bin").replaceAll(" +", " ").strip()).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          80402 | 9 | ADD a INT REFERENCES p (id) ON DELETE CASCADE AFTER b | ADD a INT AFTER b
          80402 | 9 | ADD (a INT REFERENCES first (id), b INT)              | ADD (a INT , b INT)
          80402 | 9 | ADD FOREIGN KEY (a) REFERENCES p (id)                 | ADD FOREIGN KEY (a) REFERENCES `p` (id)
          90600 | 9 | ADD a INT REFERENCES p (id)                           | ADD a INT REFERENCES `p` (id)
          90600 | 8 | ADD COLUMN a INT REFERENCES shop.p (id) AFTER b       | ADD COLUMN a INT AFTER `b`, ADD FOREIGN KEY (`a`) REFERENCES `c`.`p` (id)
          90600 | 8 | ADD (a INT REFERENCES p (id), b INT)                  | ADD (a INT , FOREIGN KEY (`a`) REFERENCES `p` (id), b INT)
          90600 | 8 | ADD a INT REFERENCES p FIRST                          | ADD a INT FIRST
          """)
  void anInlineReferenceMakesAForeignKeyOnlyIfItDidOnTheSource(
      int source, int target, String clause, String expected) {
    LoggedStatement logged = Logged.of("ALTER TABLE t " + clause);
    String collation = logged.origin().serverCollation();
    StatementText text =
        new StatementText(
            new LoggedStatement(
                logged.text(),
                logged.database(),
                logged.settings(),
                new ServerContext(
                    source, 0, "InnoDB", "utf8mb4", collation, collation, collation, null, true)));
    byte[] replayed =
        new ReplayText(ParsedDdl.of(text), RENAME, new ConstraintNames(List.of()), null, target)
            .bytes();
    assertThat(new String(replayed, UTF_8).replaceAll(" +", " ").strip())
        .isEqualTo("ALTER TABLE `c`.`t` " + expected);
  }

  @Test
  void refusesACollationThatIsNoName() {
    assertThatThrownBy(() -> replay("CREATE TABLE t (a INT)", "a` SELECT 1"))
        .isInstanceOf(Refusal.class);
  }

  @Test
  void refusesTextThatWouldReachAnotherTableOnceRewritten() {
    String sql = "ALTER TABLE t EXCHANGE TABLESPACE x PARTITION p WITH TABLE other.t";
    assertThatThrownBy(() -> replay(sql, null)).isInstanceOf(Refusal.class);
  }

  @Test
  void mangledDdlIsEitherNoDdlOrKeepsToItsRenamedTables() {
    List<String> seeds =
        List.of(
            "CREATE TABLE t ( a INT , FOREIGN KEY ( a ) REFERENCES shop . p ( a ) ) TABLESPACE x",
            "CREATE TABLE IF NOT EXISTS shop . t LIKE u",
            "ALTER TABLE t CHANGE a b INT , RENAME TO o . u , LOCK = NONE",
            "ALTER TABLE t EXCHANGE PARTITION p WITH TABLE u",
            "ALTER TABLE t CONVERT TO CHARSET DEFAULT COLLATE x , ADD CHECK ( shop . t . a )",
            "CREATE INDEX i ON t ( a ) ALGORITHM INPLACE",
            "TRUNCATE TABLE t");
    String[] noise = (String.join(" ", seeds) + " ; ' ` \" \\ /* */ /*!50000 -- # \n 表").split(" ");
    Random random = new Random(1);
    int replayed = 0;
    for (int round = 0; round < 10_000; round++) {
      List<String> words = new ArrayList<>(List.of(seeds.get(round % seeds.size()).split(" ")));
      for (int edits = random.nextInt(3); edits >= 0; edits--) {
        int at = random.nextInt(words.size());
        words.set(
            at,
            (random.nextBoolean() ? words.get(at) + " " : "")
                + (random.nextInt(4) == 0 ? "" : noise[random.nextInt(noise.length)]));
      }
      String sql = String.join(" ", words);
      if (Statements.classify(Logged.of(sql)) instanceof TableDdl ddl) {
        String rewritten;
        try {
          rewritten = replay(sql, "latin1_bin");
        } catch (Refusal malformed) {
          continue;
        }
        assertThat(Statements.classify(Logged.of(rewritten)))
            .as(sql)
            .isInstanceOfSatisfying(
                TableDdl.class,
                again ->
                    assertThat(again.tables())
                        .as(sql)
                        .isEqualTo(ddl.tables().stream().map(RENAME::apply).toList()));
        replayed++;
      }
    }
    assertThat(replayed).isGreaterThan(1_000);
  }
}
