package dev.lockstep.admin.promote;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdGapsTest {
  @ParameterizedTest
  @CsvSource({
    "int, false, 500, 1000500",
    "bigint, true, 18446744073000000000, 18446744073001000000",
    "smallint, false, 767, 1087",
    "smallint, true, 535, 1185",
    "tinyint, false, 120, 120",
    "int, false, 2147483648, 2147483648"
  })
  void skipsIdsWithoutUsingUpANarrowColumn(
      String type, boolean unsigned, BigInteger counter, BigInteger raised) {
    assertThat(IdGaps.after(counter, IdGaps.highestId(type, unsigned))).isEqualTo(raised);
  }
}
