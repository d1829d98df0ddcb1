package dev.lockstep.testbed.demo;

import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.state.SinkState;
import dev.lockstep.testbed.state.StateRow;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Shows each phase as one line, redrawn on a terminal and repeated every few seconds elsewhere. */
final class Progress {
  private static final int BAR = 20;
  private static final Duration TICK = Duration.ofMillis(250);
  private static final int TICKS_PER_PLAIN_LINE = 8;

  private final Stack stack;
  private final SinkState sink;
  private final int tables;
  private final boolean terminal = Boolean.getBoolean("terminal");

  Progress(Stack stack, List<String> databases) {
    this.stack = stack;
    sink = stack.sinkState();
    tables = databases.stream().mapToInt(database -> stack.source().tables(database).size()).sum();
  }

  void awaitCopied() {
    show("copying", () -> rows("rows_copied", copied()), () -> copied() == tables);
  }

  void awaitVerified() {
    show(
        "verifying",
        () -> rows("rows_verified", count("verified")),
        () -> count("verified") == tables);
  }

  void awaitReached(BinlogMark mark) {
    BooleanSupplier reached = () -> sink.hasReached(mark);
    show("catching up", () -> reached.getAsBoolean() ? "done" : "under way", reached);
  }

  void show(String phase, Supplier<String> detail, BooleanSupplier done) {
    for (int tick = 1; ; tick++) {
      stack.requireNoFailure();
      boolean last = done.getAsBoolean();
      String lag =
          sink.lag()
              .map(l -> ", lag %.2f s".formatted(Math.max(0, l.toMillis()) / 1000.0))
              .orElse("");
      String line = "  %-12s %s%s".formatted(phase, detail.get(), lag);
      if (terminal) {
        System.out.print("\r" + line + "\u001b[K" + (last ? "\n" : ""));
      } else if (last || tick % TICKS_PER_PLAIN_LINE == 0) {
        System.out.println(line);
      }
      if (last) {
        return;
      }
      LockSupport.parkNanos(TICK.toNanos());
    }
  }

  private String rows(String column, long tablesDone) {
    List<StateRow> status = sink.tables();
    long rows = status.stream().mapToLong(row -> row.number(column)).sum();
    long all =
        status.stream()
            .mapToLong(row -> Math.max(row.number("rows_estimated"), row.number("rows_copied")))
            .sum();
    int filled =
        tablesDone == tables ? BAR : (int) Math.min(BAR - 1, BAR * rows / Math.max(1, all));
    return "[%s%s] %d/%d tables, %,d rows"
        .formatted("#".repeat(filled), ".".repeat(BAR - filled), tablesDone, tables, rows);
  }

  private long copied() {
    return sink.tables().stream().filter(row -> !row.text("state").equals("copying")).count();
  }

  private long count(String state) {
    return sink.tables().stream().filter(row -> row.text("state").equals(state)).count();
  }
}
