package dev.lockstep.admin.objects;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ProbeTest {
  private static List<String> probes(StoredObject object, Probe.StandIns standIns) {
    Program program = object.program();
    return program.pieces().stream()
        .map(piece -> new Probe(object, program, piece, standIns).whole())
        .map(sql -> sql.replaceAll(" +", " ").strip())
        .toList();
  }

  @Test
  void findsEveryStatementAndExpressionAmongTheFlowOfControl() {
    StoredObject procedure =
        Definitions.procedure(
            """
            main: BEGIN
              DECLARE a, b INT DEFAULT f1();
              DECLARE c CURSOR FOR SELECT x FROM t1;
              DECLARE EXIT HANDLER FOR NOT FOUND, SQLSTATE VALUE '23000', 1062 CALL p1();
              IF CASE WHEN 1 THEN f2() END THEN DO 1; ELSEIF f3() THEN DO 2; ELSE DO 3; END IF;
              l: WHILE f4() DO FETCH c INTO a; END WHILE l;
              REPEAT SET a = f5(), autocommit = OFF; UNTIL f6() END REPEAT;
              CASE f7() WHEN f8() THEN PREPARE s FROM 'SELECT 1 FROM nowhere'; END CASE;
              CREATE TEMPORARY TABLE IF NOT EXISTS Tmp (n INT) SELECT n FROM t2;
            END main\
            """);

    assertThat(String.join("; ", probes(procedure, Probe.StandIns.NONE)))
        .isEqualTo(
            "DO f1(); SELECT x FROM t1; CALL p1(); DO CASE WHEN 1 THEN f2() END; DO 1; DO f3();"
                + " DO 2; DO 3; DO f4(); DO f5(); DO f6(); DO f7(); DO f8(); SELECT n FROM t2");
    assertThat(procedure.program().createdTables()).containsExactly("tmp");
  }

  @Test
  void aVariableBecomesAParameterButNoColumnOrUnitOfItsNameDoes() {
    StoredObject procedure =
        Definitions.procedure(
            """
            BEGIN
              INSERT INTO t (id) VALUES ( id ) ON DUPLICATE KEY UPDATE id = id;
              UPDATE t SET id = id, year = year WHERE t.id = id;
              SELECT id AS id, d + INTERVAL year year INTO year, @a.b FROM t LIMIT id;
            END\
            """);

    assertThat(probes(procedure, Probe.StandIns.NONE))
        .containsExactly(
            "INSERT INTO t (id) VALUES ( ? ) ON DUPLICATE KEY UPDATE id = ?",
            "UPDATE t SET id = ? , year = ? WHERE t.id = ?",
            "SELECT ? AS id, d + INTERVAL ? year FROM t LIMIT ?");
  }

  @Test
  void namesWhatTheTargetLacksByItsStandIn() {
    Probe.StandIns standIns =
        (kind, id) -> Optional.of("s").filter(unused -> List.of("v", "f").contains(id.name()));

    assertThat(
            probes(
                Definitions.trigger(
                    "BEGIN DO (SELECT f( NEW.id ), shop.v.n FROM shop.v, t); WITH v AS (SELECT 1)"
                        + " SELECT * FROM v; END"),
                standIns))
        .containsExactly(
            "DO (SELECT `s`.f( ? ), `s`.v.n FROM `s`.v, t)",
            "WITH v AS (SELECT 1) SELECT * FROM v");
  }
}
