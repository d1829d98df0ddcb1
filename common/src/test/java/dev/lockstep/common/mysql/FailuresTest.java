package dev.lockstep.common.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailuresTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1290 | The MySQL server is running with the --super-read-only option  | true
          1290 | The MySQL server is running with the --secure-file-priv option | false
          1836 | Running in read-only mode                                      | true
          1047 | WSREP has not yet prepared node for application use            | true
          1114 | The table is full                                              | true
          1030 | Got error 28 - No space left on device                         | true
          1030 | Got error 280 from storage engine                              | false
          1040 | Too many connections                                           | true
          1878 | Temporary file write failure.                                  | true
          2003 | Can't connect to remote MySQL server                           | true
          3100 | Error on observer while running replication hook               | true
          3781 | Connection was killed while holding a transaction on election  | true
          3782 | The member is in the ERROR state                               | true
          3783 | The member is stopping                                         | true
          3799 | The plugin is stopping                                         | true
          4094 | A primary change has begun                                     | true
          6400 | The server is currently in offline mode                        | true
          1142 | INSERT command denied                                          | false
          """)
  void tellsWhatPassesByItself(int code, String message, boolean passes) {
    assertThat(Failures.isTransient(new SQLException(message, "HY000", code))).isEqualTo(passes);
  }
}
