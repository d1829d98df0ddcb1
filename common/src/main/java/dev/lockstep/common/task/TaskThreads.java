package dev.lockstep.common.task;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/** Threads with one owner, who learns of the first that fails and stops them all. */
public final class TaskThreads implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TaskThreads.class);
  private static final long REPEAT_INTERRUPT_MILLIS = 250;

  /** A thread's work. It ends promptly when interrupted, or when what it blocks on is closed. */
  public interface Job {
    void run() throws Exception;
  }

  private final String name;
  private final List<Thread> threads = new ArrayList<>();
  private final CompletableFuture<Throwable> firstFailure = new CompletableFuture<>();

  public TaskThreads(String name) {
    this.name = name;
  }

  public void start(String role, Job job) {
    // Connect keeps the connector's name there, for the log's lines.
    Map<String, String> logContext = MDC.getCopyOfContextMap();
    Thread thread =
        new Thread(
            () -> {
              if (logContext != null) {
                MDC.setContextMap(logContext);
              }
              try {
                job.run();
              } catch (Throwable e) {
                firstFailure.complete(e);
              }
            },
            name + "-" + role);
    thread.setDaemon(true);
    threads.add(thread);
    thread.start();
  }

  /** Starts a thread that runs the jobs that it is given, in order. They must throw nothing. */
  public Executor executor(String role) {
    return pool(role, 1);
  }

  /** The same with several threads, each of which takes the next job when it is free. */
  public Executor pool(String role, int size) {
    BlockingQueue<Runnable> jobs = new LinkedBlockingQueue<>();
    for (int i = 0; i < size; i++) {
      start(
          size == 1 ? role : role + "-" + i,
          () -> {
            while (true) {
              jobs.take().run();
            }
          });
    }
    return jobs::add;
  }

  /** Blocks until a job has failed, and returns why. */
  public Throwable awaitFailure() throws InterruptedException {
    try {
      return firstFailure.get();
    } catch (ExecutionException e) {
      return e;
    }
  }

  public @Nullable Throwable failure() {
    return firstFailure.isDone() ? firstFailure.join() : null;
  }

  public void interrupt() {
    threads.forEach(Thread::interrupt);
  }

  /**
   * Interrupts the threads and waits for them, within Connect's time for stopping a task. The
   * interrupt is repeated, since a library may swallow one.
   */
  @Override
  public void close() {
    interrupt();
    boolean interrupted = Thread.interrupted();
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(3);
    for (Thread thread : threads) {
      while (thread.isAlive() && deadline - System.nanoTime() > 0) {
        try {
          thread.join(REPEAT_INTERRUPT_MILLIS);
        } catch (InterruptedException e) {
          interrupted = true;
        }
        if (thread.isAlive()) {
          interrupt();
        }
      }
      if (thread.isAlive()) {
        LOG.warn("Thread {} is slow to stop", thread.getName());
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
