package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.TableRefusal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;

/** How a character set's bytes are carried: as a string where that is lossless, else as bytes. */
enum Encoding {
  UTF8,
  /**
   * MySQL's latin1 is cp1252, except that the five bytes which cp1252 leaves unassigned stand for
   * control characters.
   */
  LATIN1,
  /** Bytes above 127, which an ascii column can hold, are carried as U+0080 to U+00FF. */
  ASCII,
  BYTES;

  private static final String LATIN1_FROM_0X80 =
      "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";

  Object decode(byte[] bytes, int from, int length) {
    return switch (this) {
      case UTF8 -> utf8(bytes, from, length);
      case LATIN1 -> latin1(bytes, from, length);
      case ASCII -> new String(bytes, from, length, ISO_8859_1);
      case BYTES -> Arrays.copyOfRange(bytes, from, from + length);
    };
  }

  byte[] encode(Object value) {
    return switch (this) {
      case UTF8 -> ((String) value).getBytes(UTF_8);
      case LATIN1, ASCII -> singleBytes((String) value);
      case BYTES -> (byte[]) value;
    };
  }

  static String utf8(byte[] bytes, int from, int length) {
    String text = new String(bytes, from, length, UTF_8);
    // The fast decoder turns invalid bytes into U+FFFD. Only text that contains that character
    // needs the strict decoder, which tells a real U+FFFD from a replacement.
    if (text.indexOf(0xfffd) < 0) {
      return text;
    }
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes, from, length)).toString();
    } catch (CharacterCodingException e) {
      throw new TableRefusal(
          "Text that should be UTF-8 is not, so it cannot be copied exactly. Correct the value on"
              + " the source or exclude the table.");
    }
  }

  private static String latin1(byte[] bytes, int from, int length) {
    String text = new String(bytes, from, length, ISO_8859_1);
    char[] changed = null;
    for (int i = 0; i < length; i++) {
      if (bytes[from + i] < (byte) 0xa0) {
        changed = changed == null ? text.toCharArray() : changed;
        changed[i] = LATIN1_FROM_0X80.charAt(bytes[from + i] & 0x1f);
      }
    }
    return changed == null ? text : new String(changed);
  }

  private byte[] singleBytes(String text) {
    byte[] bytes = new byte[text.length()];
    for (int i = 0; i < bytes.length; i++) {
      char c = text.charAt(i);
      if (c > 0xff && (this == ASCII || LATIN1_FROM_0X80.indexOf(c) < 0)) {
        throw new Refusal(
            "A value has a character that its column's character set lacks. Check that no transform"
                + " changes the topic's records.");
      }
      bytes[i] = (byte) (c > 0xff ? 0x80 + LATIN1_FROM_0X80.indexOf(c) : c);
    }
    return bytes;
  }
}
