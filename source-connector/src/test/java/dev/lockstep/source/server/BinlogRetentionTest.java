package dev.lockstep.source.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BinlogRetentionTest {
  @ParameterizedTest
  @CsvSource({
    "600, version, 8.4.2, 600",
    "0, version, 8.4.2, Infinity",
    "0, expire_logs_days, 2, 172800",
    "600, expire_logs_days, 0, 600",
    "600, binlog_expire_logs_auto_purge, OFF, Infinity",
    "600, binlog_expire_logs_auto_purge, ON, 600",
    "0, binlog_space_limit, 1000000, NaN",
    "600, basedir, /rdsdbbin/mysql-8.0.35.R2/, NaN",
    "0, aurora_version, 3.05.2, NaN",
    "600, version, 8.0.31-google, NaN",
    "0, version, 8.0.39-azure, NaN"
  })
  void isKnownOnlyWhereTheServersVariablesDecide(
      String seconds, String variable, String value, Double expected) {
    Double retention =
        BinlogRetention.of(Map.of("binlog_expire_logs_seconds", seconds, variable, value));

    assertThat(retention).isEqualTo(expected);
  }
}
