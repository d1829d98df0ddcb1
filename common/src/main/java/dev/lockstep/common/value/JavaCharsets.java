package dev.lockstep.common.value;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Map.entry;

import java.nio.charset.Charset;
import java.util.Map;

/** Java's nearest match for each of MySQL's character sets. No replicated value depends on it. */
public final class JavaCharsets {
  /** A character set that Java lacks is mapped to ASCII, so only its ASCII text can be read. */
  private static final Map<String, String> JAVA_NAMES =
      Map.ofEntries(
          entry("utf8mb4", "UTF-8"),
          entry("utf8mb3", "UTF-8"),
          entry("utf8", "UTF-8"),
          entry("binary", "UTF-8"),
          entry("ucs2", "UTF-16BE"),
          entry("utf16", "UTF-16BE"),
          entry("utf16le", "UTF-16LE"),
          entry("utf32", "UTF-32BE"),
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

  private JavaCharsets() {}

  public static boolean isKnown(String mysqlName) {
    return JAVA_NAMES.containsKey(mysqlName);
  }

  public static Charset of(String mysqlName) {
    String java = JAVA_NAMES.get(mysqlName);
    return java != null && Charset.isSupported(java) ? Charset.forName(java) : US_ASCII;
  }
}
