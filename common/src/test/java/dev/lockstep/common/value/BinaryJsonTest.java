package dev.lockstep.common.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BinaryJsonTest {
  /** An object with a double, a decimal, a time, a string and a nested array. */
  private static final byte[] DOCUMENT =
      HexFormat.of()
          .parseHex(
              "00"
                  + "02003f00"
                  + "12000100"
                  + "13000100"
                  + "021400"
                  + "0c3c00"
                  + "6162"
                  + "04002800"
                  + "0b1000"
                  + "0f1800"
                  + "0f1e00"
                  + "05ffff"
                  + "000000000000f83f"
                  + "f6040402935a"
                  + "0b08000000ffffffffff"
                  + "020a22");

  private static String print(byte[] document) {
    return BinaryJson.read(new ByteReader(document, 0, document.length)).carried();
  }

  @Test
  void printsTypedValuesAsTheServerDoes() {
    assertThat(print(DOCUMENT))
        .isEqualTo("!....T {\"a\": [1.5, 19.90, \"-00:00:01.000000\", -1], \"b\": \"\\n\\\"\"}");
  }

  @Test
  void damagedDocumentsArePrintedOrRefusedAndNothingElse() {
    Random random = new Random(1);
    int refused = 0;
    for (int i = 0; i < 100_000; i++) {
      byte[] document = DOCUMENT.clone();
      for (int left = random.nextInt(1, 4); left > 0; left--) {
        document[random.nextInt(document.length)] =
            (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(16));
      }
      try {
        print(document);
      } catch (Refusal expected) {
        refused++;
      }
    }
    assertThat(refused).isBetween(10_000, 95_000);
  }

  @Test
  void refusesNestingThatWouldOverflowTheStack() {
    assertThatThrownBy(() -> print(nested(9000, 1)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("too deeply");
  }

  @Test
  void refusesSharedValuesThatWouldPrintWithoutEnd() {
    assertThatThrownBy(() -> print(nested(90, 2)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("more than its length");
  }

  /** Arrays within arrays, where every element of one points at the same next one. */
  private static byte[] nested(int depth, int elements) {
    int level = 4 + 3 * elements;
    ByteBuffer document =
        ByteBuffer.allocate(1 + depth * level + 4).order(ByteOrder.LITTLE_ENDIAN).put((byte) 2);
    for (int left = depth; left > 0; left--) {
      document.putShort((short) elements).putShort((short) (left * level + 4));
      for (int i = 0; i < elements; i++) {
        document.put((byte) 2).putShort((short) level);
      }
    }
    return document.putShort((short) 0).putShort((short) 4).array();
  }
}
