package dev.lockstep.common.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerTrustTest {
  @ParameterizedTest
  @CsvSource({
    "DB.example.com, db.example.com, true",
    "db.example.com, dbxexample.com, false",
    "*.example.com, DB.Example.com, true",
    "db-*.example.com, db-1.example.com, true",
    "*.example.com, a.db.example.com, false",
    "*.example.com, example.com, false",
    "db.*.com, db.example.com, false",
    "*, localhost, false"
  })
  void aStarStandsForPartOfTheFirstLabelOnly(String name, String host, boolean covered) {
    assertThat(ServerTrust.covers(name, host)).isEqualTo(covered);
  }
}
