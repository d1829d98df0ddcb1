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
          1142 | INSERT command denied                                          | false
          """)
  void tellsWhatPassesByItself(int code, String message, boolean passes) {
    assertThat(Failures.isTransient(new SQLException(message, "HY000", code))).isEqualTo(passes);
  }
}
