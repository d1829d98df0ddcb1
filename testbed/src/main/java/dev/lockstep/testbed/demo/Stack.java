package dev.lockstep.testbed.demo;

import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.MySqlServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;

/** The processes that the demo has started. It may be closed at any moment. */
final class Stack {
  private final Deque<Runnable> closers = new ConcurrentLinkedDeque<>();
  private final CompletableFuture<Boolean> closing = new CompletableFuture<>();

  MySqlServer startServer() {
    MySqlServer server = MySqlServer.start();
    closers.push(server::close);
    return server;
  }

  SyncProcess startSync(Path directory, List<String> arguments) {
    SyncProcess sync = SyncProcess.start(directory, SyncProcess.PASSWORDS, arguments);
    closers.push(() -> Directories.delete(directory.resolve("kafka")));
    closers.push(sync::close);
    return sync;
  }

  boolean closesWithin(Duration time) {
    return closing.copy().completeOnTimeout(false, time.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  void close() {
    closing.complete(true);
    closers.forEach(Runnable::run);
    System.out.println("Stopped all servers");
  }
}
