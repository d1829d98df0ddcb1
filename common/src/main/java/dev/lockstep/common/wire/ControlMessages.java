package dev.lockstep.common.wire;

import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Joins fragments for a reader that looks ahead for definitions and DDL. It passes over those of
 * large rows, which would take heap for nothing.
 */
public final class ControlMessages {
  /** The fragments of two runs can interleave. */
  private final Map<String, Fragments> byRun = new HashMap<>();

  /** Returns null for a fragment that does not complete a control message. */
  public @Nullable Message whole(Envelope envelope) {
    if (!(envelope.message() instanceof Message.Fragment fragment)) {
      return envelope.message();
    } else if (fragment.rowBytes() != null && fragment.rowBytes() > 0) {
      // Only the first fragment says so. The others are skipped for lack of it.
      byRun.remove(envelope.run());
      return null;
    }
    return byRun.computeIfAbsent(envelope.run(), run -> new Fragments()).add(fragment);
  }
}
