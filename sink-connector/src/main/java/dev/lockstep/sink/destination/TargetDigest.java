package dev.lockstep.sink.destination;

import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Digest;
import org.jspecify.annotations.Nullable;

/**
 * What a target holds in a checksum's chunk.
 *
 * @param differing where the digest is not the source's, the buckets that differ; null for all
 */
public record TargetDigest(Digest digest, @Nullable Buckets differing) {}
