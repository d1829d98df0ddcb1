package dev.lockstep.testbed.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded SQL expressions for awkward values. They share no code with the connectors' literals. */
final class RandomValues {
  static final List<String> PIECES =
      List.of(
          "a", "A", "b", "z", " ", " ", "\t", "\n", "\0", "'", "\"", "\\", "?", "%", "{", "é", "É",
          "ß", "ss", "ch", "€", "ı", "я", "ש", "空", "ｱ", "🦊", "\ufffd", "\u0081", "\u001f",
          "\u007f", "N", ",", "0");
  private static final List<String> DOUBLES =
      List.of(
          "0e0",
          "-0e0",
          "5e-324",
          "1e-323",
          "2.2250738585072014e-308",
          "1.7976931348623157e308",
          "2e23",
          "1e23",
          "1e15",
          "1e14",
          "1e-15",
          "1e-16",
          "9007199254740992e0",
          "1234567890123456.5e0",
          "0.1e0",
          "947.1949176631939e0");
  private static final List<String> FLOATS =
      List.of(
          "0e0",
          "-0e0",
          "1.4e-45",
          "3.4028234e38",
          "-3.4028234e38",
          "7.038531e-26",
          "16777215e0",
          "0.1e0");

  private final Random random;

  RandomValues(Random random) {
    this.random = random;
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  String integer(int bits, boolean unsigned) {
    BigInteger span = BigInteger.ONE.shiftLeft(bits);
    BigInteger value =
        pick(
            List.of(
                BigInteger.ZERO,
                BigInteger.ONE,
                span.shiftRight(1),
                span.subtract(BigInteger.ONE),
                span.subtract(BigInteger.TWO).max(BigInteger.ZERO),
                new BigInteger(bits, random),
                new BigInteger(bits, random)));
    return (unsigned ? value : value.subtract(span.shiftRight(1))).toString();
  }

  String decimal(int precision, int scale) {
    return pick(List.of("", "-"))
        + (precision == scale ? "0" : digits(1 + random.nextInt(precision - scale)))
        + (scale == 0 ? "" : "." + digits(scale));
  }

  private String digits(int count) {
    String alphabet = pick(List.of("9", "0", "0001", "0123456789", "0123456789"));
    StringBuilder digits = new StringBuilder();
    random.ints(count, 0, alphabet.length()).forEach(i -> digits.append(alphabet.charAt(i)));
    return digits.toString();
  }

  String floating(boolean single) {
    double value =
        switch (random.nextInt(4)) {
          case 0 -> Double.NaN;
          case 1 -> random.nextDouble() * 1000;
          case 2 -> Double.parseDouble(random.nextInt(-9999, 9999) + "e" + random.nextInt(-26, 26));
          default ->
              single
                  ? Float.intBitsToFloat(random.nextInt())
                  : Double.longBitsToDouble(random.nextLong());
        };
    if (!Double.isFinite(value)) {
      return pick(single ? FLOATS : DOUBLES);
    }
    String text = Double.toString(value);
    return text.contains("E") ? text : text + "e0";
  }

  String date() {
    return random.nextBoolean()
        ? pick(
            List.of(
                "0000-00-00",
                "0000-01-01",
                "2020-00-00",
                "2020-05-00",
                "2021-02-31",
                "2021-03-03",
                "1582-10-10",
                "9999-12-31"))
        : "%04d-%02d-%02d"
            .formatted(random.nextInt(10_000), random.nextInt(1, 13), random.nextInt(1, 29));
  }

  /** Minutes, seconds and a fraction, to follow an hour. */
  String pastTheHour(int fraction) {
    return pick(
            List.of(
                ":00:00", ":59:59", ":%02d:%02d".formatted(random.nextInt(60), random.nextInt(60))))
        + (fraction == 0 ? "" : "." + digits(fraction));
  }

  String time(int fraction) {
    String size =
        random.nextInt(8) == 0
            ? "838:59:59"
            : pick(List.of(0, 0, 9, 24, 100, 837)) + pastTheHour(fraction);
    return "'" + pick(List.of("", "-")) + size + "'";
  }

  String datetime(int fraction) {
    return "'" + date() + " " + pick(List.of("00", "12", "23")) + pastTheHour(fraction) + "'";
  }

  String timestamp(int fraction) {
    return random.nextInt(4) == 0
        ? pick(List.of("'0000-00-00 00:00:00'", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07'"))
        : "'" + random.nextInt(1971, 2038) + "-03-28 02" + pastTheHour(fraction) + "'";
  }

  String bytes(int longest) {
    byte[] bytes = new byte[length(longest)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] =
          pick(List.of(
                  0,
                  0x20,
                  0x27,
                  0x5c,
                  0x81,
                  0xff,
                  random.nextInt(),
                  random.nextInt(),
                  random.nextInt()))
              .byteValue();
    }
    return "x'" + HexFormat.of().formatHex(bytes) + "'";
  }

  String text(int longest) {
    StringBuilder text = new StringBuilder();
    for (int left = length(longest); left > 0; left--) {
      text.append(pick(PIECES));
    }
    return "_utf8mb4 x'" + HexFormat.of().formatHex(text.toString().getBytes(UTF_8)) + "'";
  }

  private int length(int longest) {
    return Math.min(longest, pick(List.of(0, 1, 1, 2, 3, 5, random.nextInt(longest + 1), longest)));
  }

  String json(int depth) {
    return switch (random.nextInt(depth == 0 ? 9 : 15)) {
      case 0 ->
          "CAST(" + pick(List.of("'null'", "'true'", "'false'", "'{}'", "'[]'")) + " AS JSON)";
      case 1 -> integer(pick(List.of(16, 32, 64)), random.nextBoolean());
      case 2, 3 -> floating(false);
      case 4 -> pick(List.of(decimal(4, 2), decimal(38, 0), decimal(65, 30), decimal(20, 20)));
      case 5, 6 -> "JSON_EXTRACT(JSON_ARRAY(" + text(8) + "), '$[0]')";
      case 7 -> pick(List.of("TIME" + time(6), "DATE'" + date() + "'", "TIMESTAMP" + datetime(3)));
      case 8 -> bytes(120);
      case 9 -> list("JSON_ARRAY", () -> floating(false));
      case 10, 11 -> list("JSON_ARRAY", () -> json(depth - 1));
      default -> list("JSON_OBJECT", () -> text(3) + ", " + json(depth - 1));
    };
  }

  private String list(String function, Supplier<String> element) {
    return Stream.generate(element)
        .limit(random.nextInt(6))
        .collect(Collectors.joining(", ", function + "(", ")"));
  }

  String geometry() {
    String point = random.nextInt(-80, 80) + ".125 " + random.nextInt(-80, 80);
    return "ST_GeomFromText('%s', %d)"
        .formatted(
            pick(
                List.of(
                    "POINT(" + point + ")",
                    "LINESTRING(0 0, " + point + ")",
                    "GEOMETRYCOLLECTION EMPTY")),
            pick(List.of(0, 4326)));
  }

  String vector() {
    return "STRING_TO_VECTOR('["
        + random.nextFloat()
        + pick(List.of("", ", -0.0", ", 3.4e38, 1"))
        + "]')";
  }
}
