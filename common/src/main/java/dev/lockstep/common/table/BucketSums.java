package dev.lockstep.common.table;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * For each {@linkplain Buckets bucket} of a chunk, the sum of its rows' hashes modulo
 * 2<sup>32</sup>. They narrow a mismatch down to a few rows.
 */
public final class BucketSums {
  private static final int ROWS_PER_BUCKET = 16;
  private static final int MAX_BUCKETS = 8192;

  /** Past one bucket in this many, a list of them saves little. */
  private static final int SPARSE = 4;

  private final int[] sums;

  public BucketSums(int count) {
    sums = new int[count];
  }

  public static BucketSums forRows(long rows) {
    return new BucketSums((int) Math.max(1, Math.min(MAX_BUCKETS, rows / ROWS_PER_BUCKET)));
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  static BucketSums read(byte[] bytes) {
    if (bytes.length < Integer.BYTES) {
      throw new IllegalArgumentException("There are no buckets");
    }
    BucketSums read = new BucketSums(bytes.length / Integer.BYTES);
    ByteBuffer.wrap(bytes).asIntBuffer().get(read.sums);
    return read;
  }

  @JsonValue
  byte[] bytes() {
    ByteBuffer bytes = ByteBuffer.allocate(sums.length * Integer.BYTES);
    bytes.asIntBuffer().put(sums);
    return bytes.array();
  }

  public int count() {
    return sums.length;
  }

  public void add(long crc, long hash) {
    sums[(int) (crc % sums.length)] += (int) hash;
  }

  public List<Integer> differingFrom(BucketSums other) {
    return IntStream.range(0, sums.length).filter(i -> sums[i] != other.sums[i]).boxed().toList();
  }

  /** For two chunks whose digests differ: the buckets to fetch, or null for the whole range. */
  public @Nullable Buckets narrow(BucketSums other) {
    List<Integer> differing = differingFrom(other);
    return differing.isEmpty() || differing.size() > sums.length / SPARSE
        ? null
        : new Buckets(sums.length, differing);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof BucketSums that && Arrays.equals(sums, that.sums);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(sums);
  }
}
