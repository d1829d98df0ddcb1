package dev.lockstep.cli.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.state.EtaEstimator;
import dev.lockstep.admin.sync.SyncProgress;
import dev.lockstep.admin.sync.SyncProgress.Stage;
import dev.lockstep.admin.sync.SyncProgress.Target;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.common.stream.Wait;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shows how a {@code sync} is getting on. A terminal has a line for each target, which is redrawn.
 * Elsewhere a target's line is printed when its stage changes, and now and then. A wait or a
 * failure is printed whole, once, when it begins.
 *
 * <p>Several threads use it. Once it is closed it prints nothing, since a thread that was abandoned
 * would report the shutdown as a fault.
 */
final class ProgressView implements Progress {
  private static final Duration WHILE_BUSY = Duration.ofSeconds(15);
  private static final Duration WHILE_STEADY = Duration.ofMinutes(5);

  /** When a target's line was last printed, and what must change for it to be printed early. */
  private record Printed(List<Object> state, Instant time) {}

  private final Terminal terminal;
  private final boolean json;
  private final Map<String, Printed> printed = new HashMap<>();
  private Set<String> troubles = Set.of();
  private boolean closed;

  ProgressView(Terminal terminal, boolean json) {
    this.terminal = terminal;
    this.json = json;
  }

  @Override
  public synchronized void working(String activity) {
    if (!closed) {
      terminal.working(activity);
    }
  }

  @Override
  public synchronized void note(String message) {
    if (!closed) {
      terminal.explain(message);
    }
  }

  synchronized void close(String lastWords) {
    note(lastWords);
    closed = true;
  }

  /** {@code diskWait} is what the source is held back for, if it is. */
  synchronized void show(SyncProgress progress, @Nullable Wait diskWait, Instant now) {
    if (closed) {
      return;
    }
    Wait sourceWait = diskWait == null ? progress.sourceWait() : diskWait;
    announce(troubles(progress, sourceWait));

    // These stay in view, so that no line looks healthy long after their message has passed.
    List<String> footer = new ArrayList<>();
    if (sourceWait != null) {
      footer.add("source: " + Words.waiting(sourceWait, now));
    }
    progress
        .failures()
        .values()
        .forEach(it -> footer.add(it.getMessage().split(": ", 2)[0] + "; see above"));

    if (terminal.redraws() && !json) {
      Stream<String> lines = progress.targets().stream().map(target -> line(target, now));
      terminal.redraw(Stream.concat(lines, footer.stream()).toList());
      return;
    }
    List<Target> due = progress.targets().stream().filter(target -> isDue(target, now)).toList();
    if (json) {
      due.forEach(target -> terminal.json(fields(target, now)));
    } else if (!due.isEmpty()) {
      due.forEach(target -> terminal.print(line(target, now)));
      footer.forEach(terminal::print);
    }
  }

  /** Shows that the progress itself cannot be read. */
  synchronized void show(Failure failure) {
    if (!closed) {
      announce(Map.of(failure.getMessage(), failure.getMessage()));
      printed.clear();
    }
  }

  /** Each message, by a key that stays the same for as long as its cause lasts. */
  private static Map<String, String> troubles(SyncProgress progress, @Nullable Wait sourceWait) {
    Map<String, String> troubles = new LinkedHashMap<>();
    for (Failure failure : progress.failures().values()) {
      troubles.put(failure.getMessage(), SyncAdvice.added(failure.getMessage()));
    }
    addWait(troubles, "source", sourceWait);
    for (Target target : progress.targets()) {
      addWait(troubles, target.name(), target.waiting());
      for (String problem : target.problems()) {
        String message = target.name() + ": " + problem;
        troubles.put(withoutNumbers(message), message);
      }
    }
    return troubles;
  }

  private static void addWait(Map<String, String> troubles, String who, @Nullable Wait wait) {
    if (wait != null) {
      String message = who + ": waiting for " + wait.what();
      troubles.put(withoutNumbers(message), message);
    }
  }

  /** Leaves out the counts and times in a message, but not the digits in a name. */
  private static String withoutNumbers(String message) {
    return message.replaceAll("(?<=[ (])\\d[\\w.,:-]*", "");
  }

  private void announce(Map<String, String> current) {
    current.forEach(
        (key, message) -> {
          if (!troubles.contains(key)) {
            terminal.explain(message);
            if (json) {
              terminal.json(Map.of("trouble", message));
            }
          }
        });
    troubles = current.keySet();
  }

  private boolean isDue(Target target, Instant now) {
    List<Object> state = List.of(target.stage(), troubles.isEmpty());
    boolean busy = EnumSet.range(Stage.COPYING, Stage.VERIFYING).contains(target.stage());
    Printed last = printed.get(target.name());
    boolean due =
        last == null
            || !last.state().equals(state)
            || !now.isBefore(last.time().plus(busy ? WHILE_BUSY : WHILE_STEADY));
    if (due) {
      printed.put(target.name(), new Printed(state, now));
    }
    return due;
  }

  private static String line(Target target, Instant now) {
    List<String> parts = new ArrayList<>(stage(target));
    if (!target.problems().isEmpty()) {
      parts.add(Words.count(target.problems().size(), "problem"));
    }
    if (target.waiting() != null) {
      parts.add(Words.waiting(target.waiting(), now));
    }
    return "%s (%s): %s".formatted(target.name(), target.address(), String.join(", ", parts));
  }

  private static List<String> stage(Target target) {
    String lag = "lag " + brief(target.lag());
    return switch (target.stage()) {
      case COPYING ->
          List.of(
              "copying " + EtaEstimator.bar(target.rowsCopied(), target.rowsLeft(), target.left()),
              Words.count(target.rowsPerSecond(), "row") + "/s",
              "%d/%d tables".formatted(target.tablesCopied(), target.tables()),
              Words.count(target.rowsCopied(), "row"));
      case RECONCILING ->
          List.of(
              "reconciling",
              "%d/%d tables".formatted(target.tablesCopied(), target.tables()),
              Words.count(target.rowsCopied(), "row") + " fetched");
      case VERIFYING ->
          List.of(
              "verifying", lag, "%d/%d tables".formatted(target.tablesVerified(), target.tables()));
      case FOLLOWING ->
          target.proofAge() == null
              ? List.of("following", lag, "not verified")
              : List.of(
                  "following",
                  lag,
                  Words.count(target.tables(), "table") + " verified",
                  "oldest proof " + brief(target.proofAge()) + " ago");
      // A target that cannot be read has this stage too, however long it has run.
      case STARTING -> List.of(target.problems().isEmpty() ? "starting" : "not following");
      case AWAITING_FOLLOW ->
          List.of("not following; once it is up, run lockstep follow --sink " + target.name());
      case PRIMARY, RELEASED, STOPPED -> List.of(Words.of(target.stage()));
    };
  }

  private static String brief(@Nullable Duration time) {
    return time == null ? "unknown" : Words.brief(time);
  }

  private static Map<String, @Nullable Object> fields(Target target, Instant now) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    fields.put("time", now.truncatedTo(ChronoUnit.MILLIS));
    fields.put("sink", target.name());
    fields.put("address", target.address());
    fields.put("stage", target.stage());
    fields.put("tables", target.tables());
    fields.put("tables_verified", target.tablesVerified());
    fields.put("rows_copied", target.rowsCopied());
    fields.put("rows_left", target.rowsLeft());
    fields.put("ms_left", millis(target.left()));
    fields.put("lag_ms", millis(target.lag()));
    fields.put("oldest_proof_ms", millis(target.proofAge()));
    return fields;
  }

  private static @Nullable Long millis(@Nullable Duration time) {
    return time == null ? null : time.toMillis();
  }
}
