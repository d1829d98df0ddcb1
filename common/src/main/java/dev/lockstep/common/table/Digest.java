package dev.lockstep.common.table;

/** How many rows a range holds, and the sum of their hashes modulo 2<sup>64</sup>. */
public record Digest(long count, long sum) {
  public static final Digest EMPTY = new Digest(0, 0);

  public Digest plus(long rowHash) {
    return new Digest(count + 1, sum + rowHash);
  }
}
