package dev.lockstep.common.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.Token.Kind;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.value.Collation;
import java.nio.charset.Charset;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One spelling for what servers print in several ways. It is compared, never run. */
public final class Canonical {
  private static final HexFormat HEX = HexFormat.of();
  private static final Pattern HEX_NUMBER = Pattern.compile("0x(\\p{XDigit}{2})+");
  private static final Set<String> NOT_ASCII =
      Set.of("binary", "ucs2", "utf16", "utf16le", "utf32", "swe7");
  private static final Pattern INTEGER_WIDTH =
      Pattern.compile("^(?!tinyint \\( 1 \\)$)(\\w*int|year) \\( \\d+ \\)(?!.*zerofill)");
  private static final Pattern NAMED_PARTITIONS =
      Pattern.compile("\\( (partition p0( , partition p\\d+)*+) \\)$");

  private Canonical() {}

  public static String of(TokenSpan span) {
    StringJoiner form = new StringJoiner(" ");
    int next = 0;
    while (next < span.size()) {
      Token token = span.get(next++);
      String lower = token.value().toLowerCase(Locale.ROOT);
      boolean literalFollows = next < span.size() && isLiteral(span.get(next));
      if (token.kind() == Kind.WORD && lower.startsWith("_") && literalFollows) {
        form.add(introduced(Collation.modern(lower.substring(1)), bytes(span.get(next++))));
      } else if (token.is("x") && literalFollows) {
        form.add("0x" + span.get(next++).value().toLowerCase(Locale.ROOT));
      } else if (token.kind() == Kind.STRING) {
        form.add(quoted(token.value()));
      } else {
        form.add(token.kind() == Kind.WORD ? Collation.modern(lower) : lower);
      }
    }
    return form.toString();
  }

  /** Leaves out the display widths that only servers before 8.0.19 print. */
  public static String type(TokenSpan type) {
    return INTEGER_WIDTH.matcher(of(type)).replaceFirst("$1");
  }

  /** Leaves out storage options, and spells a list of partitions p0, p1, … as PARTITIONS n. */
  public static String partitioning(TokenSpan clause) {
    String form =
        of(clause.withoutOptions("ENGINE", "COMMENT", "MAX_ROWS", "MIN_ROWS", "NODEGROUP"));
    return NAMED_PARTITIONS
        .matcher(form)
        .replaceFirst(
            list -> {
              int count = list.group(1).split(",", -1).length;
              String defaults =
                  IntStream.range(0, count)
                      .mapToObj(i -> "partition p" + i)
                      .collect(Collectors.joining(" , "));
              return defaults.equals(list.group(1)) ? "partitions " + count : "$0";
            })
        .replaceFirst(" partitions 1$", "");
  }

  /**
   * A literal's introducer is the charset of whichever client wrote it, so only its text counts.
   */
  private static String introduced(String charset, byte[] bytes) {
    boolean ascii = IntStream.range(0, bytes.length).allMatch(i -> bytes[i] >= 0);
    if (charset.startsWith("utf8") || (ascii && !NOT_ASCII.contains(charset))) {
      return quoted(new String(bytes, UTF_8));
    }
    String western = new String(bytes, Charset.forName("windows-1252"));
    return charset.equals("latin1") && western.indexOf('\uFFFD') < 0
        ? quoted(western)
        : "_" + charset + " 0x" + HEX.formatHex(bytes);
  }

  private static boolean isLiteral(Token token) {
    return token.kind() == Kind.STRING
        || (token.kind() == Kind.WORD && HEX_NUMBER.matcher(token.value()).matches());
  }

  private static byte[] bytes(Token literal) {
    return literal.kind() == Kind.STRING
        ? literal.value().getBytes(UTF_8)
        : HEX.parseHex(literal.value().substring(2));
  }

  private static String quoted(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
