package dev.lockstep.testbed.bench;

import java.util.SplittableRandom;

/** Random text for rows. */
final class Texts {
  private Texts() {}

  /** Groups of eleven digits, as sysbench makes them. */
  static String digits(int groups, SplittableRandom random) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < groups; i++) {
      String group = Long.toString(100_000_000_000L + random.nextLong(100_000_000_000L));
      text.append(i == 0 ? "" : "-").append(group, 1, 12);
    }
    return text.toString();
  }

  /** Words from a vocabulary of 5,000, so that the text compresses about as prose does. */
  static String words(int count, SplittableRandom random) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < count; i++) {
      text.append(Long.toString(random.nextInt(5000) * 7919L + 50_000, 36)).append(' ');
    }
    return text.append('é').toString();
  }

  static String dateTime(SplittableRandom random) {
    return "2024-%02d-%02d %02d:%02d:30"
        .formatted(
            1 + random.nextInt(12), 1 + random.nextInt(28), random.nextInt(24), random.nextInt(60));
  }
}
