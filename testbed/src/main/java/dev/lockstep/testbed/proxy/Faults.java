package dev.lockstep.testbed.proxy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What a proxy does to all of its connections just now. */
final class Faults {
  final AtomicReference<@Nullable CompletableFuture<Void>> commitTrap = new AtomicReference<>();
  volatile boolean stalled;
  volatile long delayNanos;
}
