package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Map.entry;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.Optional;

/** A charset that a client can speak, as far as finding tokens and reading names needs it. */
record ClientCharset(String name) {
  static final ClientCharset UTF8MB4 = new ClientCharset("utf8mb4");

  /** Java lacks those mapped to ASCII, so only their ASCII names can be read. */
  private static final Map<String, String> JAVA_NAMES =
      Map.ofEntries(
          entry("utf8mb4", "UTF-8"),
          entry("utf8mb3", "UTF-8"),
          entry("utf8", "UTF-8"),
          entry("binary", "UTF-8"),
          entry("ascii", "US-ASCII"),
          entry("latin1", "windows-1252"),
          entry("latin2", "ISO-8859-2"),
          entry("latin5", "ISO-8859-9"),
          entry("latin7", "ISO-8859-13"),
          entry("greek", "ISO-8859-7"),
          entry("hebrew", "ISO-8859-8"),
          entry("cp1250", "windows-1250"),
          entry("cp1251", "windows-1251"),
          entry("cp1256", "windows-1256"),
          entry("cp1257", "windows-1257"),
          entry("cp850", "IBM850"),
          entry("cp852", "IBM852"),
          entry("cp866", "IBM866"),
          entry("koi8r", "KOI8-R"),
          entry("koi8u", "KOI8-U"),
          entry("macroman", "x-MacRoman"),
          entry("macce", "x-MacCentralEurope"),
          entry("tis620", "TIS-620"),
          entry("sjis", "Shift_JIS"),
          entry("cp932", "windows-31j"),
          entry("ujis", "EUC-JP"),
          entry("eucjpms", "x-eucJP-Open"),
          entry("euckr", "x-windows-949"),
          entry("gb2312", "GB2312"),
          entry("gbk", "GBK"),
          entry("gb18030", "GB18030"),
          entry("big5", "Big5"),
          entry("armscii8", "US-ASCII"),
          entry("dec8", "US-ASCII"),
          entry("geostd8", "US-ASCII"),
          entry("hp8", "US-ASCII"),
          entry("keybcs2", "US-ASCII"),
          entry("swe7", "US-ASCII"));

  private static final char TRAIL_BYTES = 0x100;

  boolean isKnown() {
    return JAVA_NAMES.containsKey(name);
  }

  /**
   * One char for each byte, so that a token's bounds are byte offsets. The second byte of a
   * character is moved out of ASCII, where it could pass for a backslash or a backtick.
   */
  String lexable(byte[] text, boolean backslashEscapes) {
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
  Optional<String> decode(String lexable) {
    byte[] bytes = new byte[lexable.length()];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) lexable.charAt(i);
    }
    return decode(bytes);
  }

  Optional<String> decode(byte[] bytes) {
    try {
      return Optional.of(java().newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (CharacterCodingException notInThisCharset) {
      return Optional.empty();
    }
  }

  Optional<byte[]> encode(String text) {
    byte[] bytes = text.getBytes(java());
    return decode(bytes).filter(text::equals).map(same -> bytes);
  }

  private Charset java() {
    String java = JAVA_NAMES.get(name);
    return java != null && Charset.isSupported(java) ? Charset.forName(java) : US_ASCII;
  }
}
