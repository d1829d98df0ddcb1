package dev.lockstep.source.snapshot;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Digest;

/** Adds up the hashes of a chunk's rows, in all and by bucket. */
final class ChunkSum {
  private final BucketSums sums;
  private Digest digest = Digest.EMPTY;

  ChunkSum(long expectedRows) {
    sums = BucketSums.forRows(expectedRows);
  }

  void add(long hash, long crc) {
    digest = digest.plus(hash);
    sums.add(crc, hash);
  }

  Message.Checksum of(Message.Chunk chunk) {
    return new Message.Checksum(
        chunk, digest, chunk.buckets() == null && sums.count() > 1 ? sums : null);
  }
}
