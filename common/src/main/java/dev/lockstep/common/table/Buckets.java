package dev.lockstep.common.table;

import java.util.List;

/**
 * Some of the hash buckets of a key range. A row's bucket is the CRC32 of its key's text, or of its
 * whole text if it has no key, modulo {@code count}. The components' names are part of the format.
 */
public record Buckets(int count, List<Integer> chosen) {
  public Buckets {
    chosen = List.copyOf(chosen);
    if (count < 1) {
      throw new IllegalArgumentException("There are no buckets");
    }
  }
}
