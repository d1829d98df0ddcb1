package dev.lockstep.common.config;

import dev.lockstep.common.mysql.Problem;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a config that neither the connector nor Connect reads, and which Connect accepts
 * without a word. No message quotes a value, which may be a secret.
 *
 * @param mistakes the keys whose author clearly expects an effect
 * @param others the rest
 */
public record UnknownKeys(List<Problem> mistakes, List<String> others) {
  /** Connect's keys and prefixes, and ours for Kafka's clients. */
  private static final Pattern READ_ELSEWHERE =
      Pattern.compile(
          "name|topics|(connector|tasks?|topics|config|errors|exactly\\.once|transaction|offsets"
              + "|topic\\.creation|(producer|consumer|admin)\\.override|kafka|input|sync)\\..+"
              + "|((key|value|header)\\.converter|transforms|predicates)(\\..+)?");

  // Neither plugin holds the other's ConfigDef. ConnectorKeysTest keeps these lists complete.
  public static final Set<String> SOURCE_KEYS =
      Set.of(
          "topic",
          "database.include.list",
          "checksum.interval.ms",
          "copy.rows.per.second",
          "checksum.rows.per.second",
          "rows.per.record",
          "hold.max.ms",
          "xa.refuse",
          "first.copy",
          "start.position");
  public static final Set<String> SINK_KEYS =
      Set.of(
          "database.rename",
          "checksum.on.mismatch",
          "copy.defer.indexes",
          "state.database",
          "ddl.approval",
          "ddl.approved",
          "stop.before.gtid",
          "stop.before.time",
          "stop.before.offset",
          "gap.wait.ms",
          "allow.unencrypted",
          "existing.tables",
          "displaced.max.bytes",
          "displaced.retention.ms",
          Settings.ROW_FILTER,
          Settings.TABLE_RENAME,
          Settings.APPLY_DELAY);

  public static UnknownKeys in(Map<String, String> config, ConfigDef definition) {
    Set<String> own = definition.names();
    List<Problem> mistakes = new ArrayList<>();
    List<String> others = new ArrayList<>();
    for (String key : new TreeSet<>(config.keySet())) {
      if (!own.contains(key) && !READ_ELSEWHERE.matcher(key).matches()) {
        String advice = advice(key, Objects.toString(config.get(key), ""), own);
        if (advice == null) {
          others.add(key);
        } else {
          mistakes.add(new Problem(key, advice));
        }
      }
    }
    return new UnknownKeys(mistakes, others);
  }

  private static @Nullable String advice(String key, String value, Set<String> own) {
    String dotted = dotted(key);
    OtherProducts.Key foreign = own.contains(dotted) ? null : OtherProducts.find(dotted);
    if (foreign != null) {
      return foreign.isHarmless(value)
          ? null
          : "'%s' is a key of Debezium or of a JDBC connector, and has no effect here. %s"
              .formatted(key, foreign.advice());
    }
    Set<String> known = new TreeSet<>(own);
    known.addAll(SOURCE_KEYS);
    known.addAll(SINK_KEYS);
    String meant =
        known.stream()
            .filter(candidate -> isNear(dotted, candidate))
            .min(Comparator.comparingInt(candidate -> distance(dotted, candidate)))
            .orElse(null);
    if (meant == null) {
      String[] parts = dotted.split("\\.", 2);
      return parts.length == 2 && distance(parts[0], "kafka") <= 1
          ? "'%s' has no effect. Did you mean kafka.%s?".formatted(key, parts[1])
          : null;
    } else if (own.contains(meant)) {
      return "'%s' has no effect. Did you mean %s?".formatted(key, meant);
    }
    String owner = SOURCE_KEYS.contains(meant) ? "source" : "sink";
    return "'%s' has no effect here: %s is a key of the %s connector. %s"
        .formatted(
            key,
            meant,
            owner,
            switch (meant) {
              case "topic" -> "A sink takes `topics`.";
              case "database.include.list" -> "A sink selects with table.include.list.";
              default -> "Set it there.";
            });
  }

  /**
   * Returns the key in lower case with dots between its words, so that {@code TABLE_EXCLUDE_LIST}
   * and {@code tableExcludeList} both give {@code table.exclude.list}.
   */
  private static String dotted(String key) {
    return key.replaceAll("(\\p{Ll})(\\p{Lu})", "$1.$2")
        .toLowerCase(Locale.ROOT)
        .replaceAll("[^\\p{L}\\p{N}]+", ".")
        .replaceAll("^\\.|\\.$", "");
  }

  /**
   * Whether the typed key is probably meant as this key: it has a typo, its words in another order,
   * or a missing or wrong last word.
   */
  private static boolean isNear(String typed, String key) {
    List<String> words = List.of(key.split("\\."));
    List<String> typedWords = List.of(typed.split("\\."));
    String stem = String.join(".", words.subList(0, words.size() - 1));
    return distance(typed, key) <= (key.length() < 10 ? 1 : 2)
        || Set.copyOf(typedWords).equals(Set.copyOf(words))
        || (words.size() > 2
            && (distance(typed, stem) <= 1
                || (typed.startsWith(stem + '.') && typedWords.size() == words.size())));
  }

  /** How many letters must be added, dropped, changed or swapped, ignoring dots. */
  private static int distance(String typed, String key) {
    String a = typed.replace(".", "");
    String b = key.replace(".", "");
    int[][] edits = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          edits[i][j] = i + j;
          continue;
        }
        int change = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        edits[i][j] = Math.min(change, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
      }
    }
    return edits[a.length()][b.length()];
  }
}
