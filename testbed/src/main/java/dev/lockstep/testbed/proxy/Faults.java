package dev.lockstep.testbed.proxy;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What a proxy does to all of its connections just now. */
final class Faults {
  final AtomicReference<@Nullable CompletableFuture<Void>> commitTrap = new AtomicReference<>();

  /** How many commits are to pass before the trap springs. */
  final AtomicInteger commitsUntilTrap = new AtomicInteger();

  /** What to do before a client's next request that contains the text. */
  final Map<String, Runnable> interruptions = new ConcurrentHashMap<>();

  final AtomicLong bytesUntilStall = new AtomicLong(Long.MAX_VALUE);
  volatile boolean stalled;
  volatile long delayNanos;
}
