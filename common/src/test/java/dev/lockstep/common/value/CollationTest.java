package dev.lockstep.common.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CollationTest {
  @ParameterizedTest
  @CsvSource({
    "macroman_general_ci, 618e, aé",
    "macce_general_ci, 8e, é",
    "utf16_general_ci, 00e9, é",
    "binary, c3a9, é",
    "dec8_swedish_ci, 61c3a9, a\ufffd\ufffd"
  })
  void displaysWhatJavaCanReadAndGuessesNothingElse(String collation, String hex, String text) {
    assertThat(Collation.named(collation).display(HexFormat.of().parseHex(hex))).isEqualTo(text);
  }
}
