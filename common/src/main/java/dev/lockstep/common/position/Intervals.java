package dev.lockstep.common.position;

import java.util.Arrays;

/** An immutable set of positive numbers. */
final class Intervals {
  static final Intervals NONE = new Intervals(new long[0]);

  /** The longest number in digits, with its separator. */
  static final int MOST_NUMBER_BYTES = 20;

  /** Strictly rising; each pair is a start and an exclusive end. */
  private final long[] edges;

  private Intervals(long[] edges) {
    this.edges = edges;
  }

  static Intervals of(long first, long last) {
    if (first < 1 || last < first || last == Long.MAX_VALUE) {
      throw new IllegalArgumentException(first + "-" + last + " is not a range of GTID numbers");
    }
    return new Intervals(new long[] {first, last + 1});
  }

  boolean isEmpty() {
    return edges.length == 0;
  }

  long[] edges() {
    return edges.clone();
  }

  long last() {
    return edges[edges.length - 1] - 1;
  }

  int mostTextBytes() {
    return edges.length * MOST_NUMBER_BYTES;
  }

  boolean contains(Intervals other) {
    int mine = 0;
    for (int theirs = 0; theirs < other.edges.length; theirs += 2) {
      while (mine < edges.length && edges[mine + 1] < other.edges[theirs + 1]) {
        mine += 2;
      }
      if (mine == edges.length || edges[mine] > other.edges[theirs]) {
        return false;
      }
    }
    return true;
  }

  Intervals union(Intervals other) {
    return combine(other, true);
  }

  Intervals minus(Intervals other) {
    return combine(other, false);
  }

  private Intervals combine(Intervals other, boolean union) {
    long[] result = new long[edges.length + other.edges.length];
    int size = 0;
    int mine = 0;
    int theirs = 0;
    while (mine < edges.length || theirs < other.edges.length) {
      long at =
          Math.min(
              mine < edges.length ? edges[mine] : Long.MAX_VALUE,
              theirs < other.edges.length ? other.edges[theirs] : Long.MAX_VALUE);
      if (mine < edges.length && edges[mine] == at) {
        mine++;
      }
      if (theirs < other.edges.length && other.edges[theirs] == at) {
        theirs++;
      }
      // A number lies in a set when an odd count of its edges has been passed.
      boolean inMine = mine % 2 == 1;
      boolean inTheirs = theirs % 2 == 1;
      boolean inResult = union ? (inMine || inTheirs) : (inMine && !inTheirs);
      if (inResult != (size % 2 == 1)) {
        result[size++] = at;
      }
    }
    return new Intervals(Arrays.copyOf(result, size));
  }

  void appendTo(StringBuilder text) {
    for (int i = 0; i < edges.length; i += 2) {
      text.append(':').append(edges[i]);
      if (edges[i + 1] - 1 > edges[i]) {
        text.append('-').append(edges[i + 1] - 1);
      }
    }
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Intervals that && Arrays.equals(edges, that.edges);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(edges);
  }
}
