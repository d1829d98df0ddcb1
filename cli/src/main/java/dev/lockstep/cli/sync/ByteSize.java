package dev.lockstep.cli.sync;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a size such as {@code 500M} or {@code 1.5GB}. As in MySQL, a K is 1,024 bytes. */
final class ByteSize implements ITypeConverter<Long> {
  private static final Pattern SIZE = Pattern.compile("(\\d{1,6}(?:\\.\\d+)?) ?([KMGT])(?:I?B)?");

  @Override
  public Long convert(String typed) {
    Matcher size = SIZE.matcher(typed.strip().toUpperCase(Locale.ROOT));
    if (!size.matches()) {
      throw new TypeConversionException("'" + typed + "' is no size such as 500MB or 20GB");
    }
    long unit = 1024L << (10 * "KMGT".indexOf(size.group(2)));
    return new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(unit)).longValue();
  }
}
