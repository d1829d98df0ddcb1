package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.JavaCharsets;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Optional;
import java.util.Set;

/** A client's character set, as far as finding tokens and reading names needs it. */
public record ClientCharset(String name) {
  static final ClientCharset UTF8MB4 = new ClientCharset("utf8mb4");

  /** MySQL does not accept these as {@code character_set_client}. */
  private static final Set<String> WIDE = Set.of("ucs2", "utf16", "utf16le", "utf32");

  private static final char TRAIL_BYTES = 0x100;

  boolean isKnown() {
    return JavaCharsets.isKnown(name) && !WIDE.contains(name);
  }

  /**
   * One char for each byte, so that a token's bounds are byte offsets. The second byte of a
   * character is moved out of ASCII, where it could pass for a backslash or a backtick.
   */
  public String lexable(byte[] text, boolean backslashEscapes) {
    char[] chars = new String(text, ISO_8859_1).toCharArray();
    for (int i = 0; i + 1 < chars.length; i++) {
      if (isPair(chars[i], chars[i + 1])) {
        i++;
        chars[i] = (char) (TRAIL_BYTES + chars[i]);
      } else if (backslashEscapes && chars[i] == '\\') {
        i++; // The server escapes one byte, even the first of a character.
      }
    }
    return new String(chars);
  }

  private boolean isPair(char lead, char trail) {
    if (lead < 0x81 || lead == 0xFF || trail < 0x40 || trail == 0x7F || trail == 0xFF) {
      return false;
    }
    return switch (name) {
      case "sjis", "cp932" -> (lead <= 0x9F || (lead >= 0xE0 && lead <= 0xFC)) && trail <= 0xFC;
      case "gbk", "gb18030" -> true;
      case "big5" -> lead >= 0xA1 && lead <= 0xF9 && (trail < 0x7F || trail >= 0xA1);
      default -> false;
    };
  }

  /** The characters that a piece of {@link #lexable} text stands for. */
  public Optional<String> decode(String lexable) {
    byte[] bytes = new byte[lexable.length()];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) lexable.charAt(i);
    }
    return decode(bytes);
  }

  Optional<String> decode(byte[] bytes) {
    if (name.equals("latin1")) {
      return Optional.of(Collation.named("latin1_bin").display(bytes));
    }
    try {
      return Optional.of(java().newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (CharacterCodingException notInThisCharset) {
      return Optional.empty();
    }
  }

  public Optional<byte[]> encode(String text) {
    byte[] bytes = text.getBytes(java());
    // MySQL's latin1 has five control characters that Java's windows-1252 lacks.
    for (int i = 0; name.equals("latin1") && i < bytes.length; i++) {
      bytes[i] = text.charAt(i) <= 0xFF ? (byte) text.charAt(i) : bytes[i];
    }
    return decode(bytes).filter(text::equals).map(same -> bytes);
  }

  private Charset java() {
    return JavaCharsets.of(name);
  }
}
