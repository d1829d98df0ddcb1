package dev.lockstep.admin.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateTable;
import java.util.LinkedHashMap;
import java.util.Map;

/** Gathers all that stands in the way of a plan, so that the operator learns of it at once. */
final class Refusals {
  private final Map<String, Failure> byMessage = new LinkedHashMap<>();

  void add(String format, Object... values) {
    add(Failure.invalid(format, values));
  }

  /** Several targets can remember the same setting of the source, which is then named once. */
  void add(Failure refusal) {
    byMessage.putIfAbsent(refusal.getMessage(), refusal);
  }

  void throwIfAny() {
    if (!byMessage.isEmpty()) {
      Failure.Kind kind =
          byMessage.values().stream().map(Failure::kind).max(Enum::compareTo).orElseThrow();
      throw new Failure(kind, "%s", String.join("\n", byMessage.keySet()));
    }
  }

  /** The advice that frees a target of a sink whose connector is gone. */
  static String forgetting(SinkIdentity sink, String where) {
    String ofSink = " WHERE connector = '%s';".formatted(sink.connector().replace("'", "''"));
    return "Run this on %s, which keeps every table and saved row, and add --adopt: DELETE FROM %s%s DELETE FROM %s%s"
        .formatted(
            where, StateTable.STATUS.of(sink), ofSink, StateTable.CHECKPOINT.of(sink), ofSink);
  }
}
