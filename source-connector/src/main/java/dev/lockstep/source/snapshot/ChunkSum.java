package dev.lockstep.source.snapshot;

import dev.lockstep.common.rows.RowHasher;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Digest;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Adds up the hashes of a chunk's rows, in all and by bucket, for the whole table and for each
 * shape.
 */
final class ChunkSum {
  private static final class Sum {
    final BucketSums buckets;
    Digest digest = Digest.EMPTY;

    Sum(long expectedRows) {
      buckets = BucketSums.forRows(expectedRows);
    }

    void add(long hash, long crc) {
      digest = digest.plus(hash);
      buckets.add(crc, hash);
    }
  }

  private final List<TableShape> shapes;
  private final boolean keyed;
  private final Sum whole;
  private final List<Sum> shaped;

  ChunkSum(long expectedRows, List<TableShape> shapes, boolean keyed) {
    this.shapes = shapes;
    this.keyed = keyed;
    this.whole = new Sum(expectedRows);
    this.shaped = shapes.stream().map(shape -> new Sum(expectedRows)).toList();
  }

  void add(RowHasher.Hashed row) {
    whole.add(row.hash(), row.crc());
    for (int i = 0; i < shaped.size(); i++) {
      Long hash = row.shaped().get(i);
      if (hash != null) {
        shaped.get(i).add(hash, row.crc());
      }
    }
  }

  Message.Checksum of(Message.Chunk chunk) {
    boolean narrows = chunk.buckets() == null && whole.buckets.count() > 1;
    Map<String, Message.Checksum.Shaped> byShape = new TreeMap<>();
    for (int i = 0; i < shapes.size(); i++) {
      // Without a key, a row's bucket is a hash of all columns, and this shape's target lacks some.
      boolean sameBuckets = keyed || shapes.get(i).excluded().isEmpty();
      if (!sameBuckets && chunk.buckets() != null) {
        continue;
      }
      Sum sum = shaped.get(i);
      byShape.put(
          shapes.get(i).id(),
          new Message.Checksum.Shaped(sum.digest, narrows && sameBuckets ? sum.buckets : null));
    }
    return new Message.Checksum(
        chunk,
        whole.digest,
        narrows ? whole.buckets : null,
        byShape.isEmpty() ? null : byShape,
        true);
  }
}
