package dev.lockstep.testbed.values;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Seeded column types. They take turns, and so do the character sets, so that none is missed. */
final class RandomTypes {
  /** Whether and how a type can be part of a key. */
  enum Keyable {
    NO,
    WHOLE,
    PREFIX
  }

  record Type(String sql, Keyable keyable, Supplier<String> value) {}

  private final Random random;
  private final RandomValues values;
  private final List<List<String>> collationsByCharset;
  private final List<Supplier<Type>> makers = new ArrayList<>();
  private int nextKey;
  private int nextOther;
  private int nextCharset;

  RandomTypes(Random random, List<List<String>> collationsByCharset, boolean vectors) {
    this.random = random;
    this.values = new RandomValues(random);
    this.collationsByCharset = collationsByCharset;
    Map<String, Integer> integers =
        new TreeMap<>(
            Map.of("TINYINT", 8, "SMALLINT", 16, "MEDIUMINT", 24, "INT", 32, "BIGINT", 64));
    integers.forEach((name, bits) -> makers.add(() -> integer(name, bits)));
    makers.add(() -> whole("BIGINT UNSIGNED", () -> values.integer(64, true)));
    makers.add(
        () -> whole("YEAR", () -> values.pick(List.of("0", "1901", "2000", "2155", "1999"))));
    makers.add(this::bit);
    makers.add(this::decimal);
    makers.add(
        () ->
            whole(
                values.pick(List.of("FLOAT", "FLOAT", "FLOAT(9,3)", "FLOAT ZEROFILL")),
                () -> values.floating(true)));
    makers.add(
        () ->
            whole(
                values.pick(List.of("DOUBLE", "DOUBLE", "DOUBLE(20,6)")),
                () -> values.floating(false)));
    makers.add(() -> whole("DATE", () -> "'" + values.date() + "'"));
    makers.add(() -> temporal("TIME", values::time));
    makers.add(() -> temporal("DATETIME", values::datetime));
    makers.add(() -> temporal("TIMESTAMP", values::timestamp));
    makers.add(this::enumeration);
    makers.add(this::set);
    makers.add(() -> binary("BINARY"));
    makers.add(() -> binary("VARBINARY"));
    makers.add(() -> new Type(blobSize() + "BLOB", Keyable.PREFIX, () -> values.bytes(400)));
    for (int i = 0; i < 3; i++) {
      makers.add(() -> text("CHAR"));
      makers.add(() -> text("VARCHAR"));
    }
    makers.add(() -> text(blobSize() + "TEXT", Keyable.PREFIX, 300));
    for (int i = 0; i < 2; i++) {
      makers.add(() -> new Type("JSON", Keyable.NO, () -> "CAST(" + values.json(3) + " AS JSON)"));
    }
    makers.add(() -> new Type("GEOMETRY", Keyable.NO, values::geometry));
    if (vectors) {
      makers.add(() -> new Type("VECTOR(3)", Keyable.NO, values::vector));
    }
    Collections.shuffle(makers, random);
    nextCharset = random.nextInt(collationsByCharset.size());
  }

  Type any() {
    return makers.get(nextOther++ % makers.size()).get();
  }

  Type forKey() {
    Type type = makers.get(nextKey++ % makers.size()).get();
    return type.keyable() == Keyable.NO ? forKey() : type;
  }

  private static Type whole(String sql, Supplier<String> value) {
    return new Type(sql, Keyable.WHOLE, value);
  }

  private Type integer(String name, int bits) {
    String sign = values.pick(List.of("", "", " UNSIGNED", " ZEROFILL"));
    return whole(name + sign, () -> values.integer(bits, !sign.isEmpty()));
  }

  private Type bit() {
    int bits = values.pick(List.of(1, 8, 9, 33, 63, 64, 64));
    return whole("BIT(" + bits + ")", () -> values.integer(bits, true));
  }

  private Type decimal() {
    int precision = values.pick(List.of(1, 9, 10, 18, 65, random.nextInt(1, 66)));
    int scale = Math.min(precision, values.pick(List.of(0, 2, 9, 30, random.nextInt(31))));
    String fill = random.nextInt(5) == 0 ? " ZEROFILL" : "";
    return whole(
        "DECIMAL(" + precision + "," + scale + ")" + fill, () -> values.decimal(precision, scale));
  }

  private Type temporal(String name, IntFunction<String> value) {
    int fraction = random.nextInt(7);
    return whole(name + "(" + fraction + ")", () -> value.apply(fraction));
  }

  private Type enumeration() {
    int members = values.pick(List.of(1, 3, 7, 255, 256));
    return whole(
        "ENUM" + labels(members),
        () -> "" + values.pick(List.of(0, 1, members, random.nextInt(members + 1))));
  }

  private Type set() {
    int members = values.pick(List.of(1, 3, 9, 17, 33, 53, 64, 64));
    return whole("SET" + labels(members), () -> values.integer(members, true));
  }

  /** ENUM or SET labels that sort against their declared order; some look like indexes. */
  private String labels(int members) {
    List<String> odd = List.of("'z''s'", "'2'", "'é\\\\'", "'1'");
    return IntStream.range(0, members)
            .mapToObj(i -> i < odd.size() ? odd.get(i) : "'m" + (999 - i) + "'")
            .collect(Collectors.joining(",", "(", ")"))
        + values.pick(List.of("", " CHARSET latin1", " COLLATE utf8mb4_bin", " CHARSET utf8mb3"));
  }

  private Type binary(String name) {
    int size = values.pick(List.of(1, 4, 16, 255));
    return whole(name + "(" + size + ")", () -> values.bytes(size));
  }

  private String blobSize() {
    return values.pick(List.of("TINY", "", "MEDIUM", "LONG"));
  }

  private Type text(String name) {
    int size = values.pick(List.of(1, 4, 10, 63, 64, 128, 200));
    return text(
        name + "(" + size + ")",
        size > 64 && random.nextBoolean() ? Keyable.PREFIX : Keyable.WHOLE,
        size);
  }

  private Type text(String sql, Keyable keyable, int longest) {
    String collation =
        random.nextInt(3) == 0
            ? values.pick(
                List.of(
                    "utf8mb4_0900_ai_ci",
                    "utf8mb4_bin",
                    "utf8mb4_0900_bin",
                    "utf8mb4_unicode_ci",
                    "latin1_swedish_ci"))
            : values.pick(collationsByCharset.get(nextCharset++ % collationsByCharset.size()));
    return new Type(
        sql + " COLLATE " + collation,
        keyable,
        () -> random.nextInt(3) == 0 ? values.bytes(longest) : values.text(longest));
  }
}
