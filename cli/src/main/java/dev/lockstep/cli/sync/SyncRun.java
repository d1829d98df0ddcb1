package dev.lockstep.cli.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Poller;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.await.SinkWait.Reached;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.admin.sync.Setup;
import dev.lockstep.admin.sync.Sync;
import dev.lockstep.admin.sync.SyncPlan;
import dev.lockstep.admin.sync.SyncProgress;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.sync.disk.DiskKeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A {@code sync} from the moment that its worker is up: it applies the plan, and shows the
 * progress. Without {@code --once} it outlasts a failed task, since the other targets flow on, and
 * the commands that look into a failure need the worker.
 */
final class SyncRun {
  private static final Duration TICK = Duration.ofSeconds(1);
  private static final Duration REJOIN_PATIENCE = Duration.ofMinutes(2);

  /** Starts the keeper of the built-in Kafka's disk, which reports to the given listener. */
  interface Disk extends Function<Consumer<String>, DiskKeeper> {}

  private final Setup setup;
  private final Selection selection;
  private final Terminal terminal;
  private final boolean json;
  private final boolean once;
  private final ProgressView view;
  private Instant nextTick = Instant.MIN;

  /** The connectors whose present failure has been looked into. */
  private final Set<String> failed = new HashSet<>();

  SyncRun(Setup setup, Selection selection, Terminal terminal, boolean json, boolean once) {
    this.setup = setup;
    this.selection = selection;
    this.terminal = terminal;
    this.json = json;
    this.once = once;
    this.view = new ProgressView(terminal, json);
  }

  /**
   * The work has a thread of its own, since an interrupt does not end a read from a silent server.
   *
   * @param disk null on the user's own cluster
   * @param lastWords what to say at an interrupt
   */
  Exit untilInterrupted(@Nullable Disk disk, String lastWords) throws InterruptedException {
    FutureTask<Exit> work = new FutureTask<>(() -> run(disk));
    Thread thread = new Thread(work, "lockstep-sync");
    thread.setDaemon(true);
    thread.start();
    try {
      return work.get();
    } catch (ExecutionException e) {
      throw Failure.of(e.getCause() instanceof Exception cause ? cause : e);
    } catch (InterruptedException e) {
      view.close(lastWords);
      thread.interrupt();
      thread.join(TICK.toMillis());
      return Exit.ERROR;
    }
  }

  private Exit run(@Nullable Disk disk) throws InterruptedException {
    SyncPlan plan = setup.plan(selection, terminal);
    plan.notes().forEach(view::note);
    try (Sync sync = setup.apply(plan, selection, terminal, new Poller(null, view));
        DiskKeeper keeper = disk == null ? null : disk.apply(it -> view.note("Warning: " + it))) {
      if (once) {
        return report(sync.verify(new Poller(null, ticking(sync, keeper))));
      }
      while (true) {
        tick(sync, keeper);
        Thread.sleep(TICK.toMillis());
      }
    }
  }

  /** Shows each target's progress in place of the one line that a wait gives. */
  private Progress ticking(Sync sync, @Nullable DiskKeeper keeper) {
    return new Progress() {
      @Override
      public void working(String activity) {
        try {
          if (Instant.now().isAfter(nextTick)) {
            tick(sync, keeper);
            nextTick = Instant.now().plus(TICK);
          }
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
        }
      }

      @Override
      public void note(String message) {
        view.note(message);
      }
    };
  }

  private void tick(Sync sync, @Nullable DiskKeeper keeper) throws InterruptedException {
    try {
      SyncProgress progress = sync.progress();
      if (!rejoinsAny(progress.failures().keySet())) {
        view.show(progress, keeper == null ? null : keeper.waiting().orElse(null), Instant.now());
      }
    } catch (Failure workerAway) {
      view.show(workerAway);
    }
  }

  /** A target that was away for longer than the disk had room fails as soon as it is back. */
  private boolean rejoinsAny(Set<String> failing) throws InterruptedException {
    failed.retainAll(failing);
    for (String name : failing) {
      if (failed.add(name)
          && setup.rejoin(name, selection, terminal, new Poller(REJOIN_PATIENCE, view))) {
        failed.remove(name);
        view.note(
            "%s has lost its backlog, so its tables are reconciled with the source's."
                .formatted(name));
        return true;
      }
    }
    return false;
  }

  private Exit report(List<Reached> sinks) {
    List<Failure> shortfalls = sinks.stream().flatMap(each -> each.shortfall().stream()).toList();
    if (!shortfalls.isEmpty()) {
      throw new Failure(shortfalls.get(0).kind(), "%s", Failure.messages(shortfalls));
    } else if (json) {
      terminal.json(Terminal.withExitCode(Map.of("sinks", sinks), Exit.OK));
    } else {
      for (Reached sink : sinks) {
        terminal.print(
            "%s: caught up, %s verified, at %s"
                .formatted(sink.sink(), Words.count(sink.tables(), "table"), sink.position()));
      }
    }
    return Exit.OK;
  }
}
