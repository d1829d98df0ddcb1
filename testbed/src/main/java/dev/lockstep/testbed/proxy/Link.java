package dev.lockstep.testbed.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One proxied connection. Each direction has a reader and a writer, with a queue between them. */
final class Link {
  private static final String COMMIT = "commit";

  /** Bytes on their way; none at all stand for the sender's hang-up. */
  private static final class Chunk {
    final byte[] bytes;
    final long due;

    Chunk(byte[] bytes, long due) {
      this.bytes = bytes;
      this.due = due;
    }
  }

  private final Socket client;
  private final Socket server;
  private final Faults faults;
  private final Consumer<Link> onClose;
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private volatile @Nullable CompletableFuture<Void> answerDropped;

  Link(Socket client, Socket server, Faults faults, Consumer<Link> onClose) throws IOException {
    this.client = client;
    this.server = server;
    this.faults = faults;
    this.onClose = onClose;
    client.setTcpNoDelay(true);
    server.setTcpNoDelay(true);
  }

  static Thread spawn(Runnable work) {
    Thread thread = new Thread(work, "tcp-proxy");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  synchronized void start() {
    if (!client.isClosed()) {
      pump(client, server);
      pump(server, client);
    }
  }

  private void pump(Socket from, Socket to) {
    BlockingQueue<Chunk> queue = new ArrayBlockingQueue<>(64);
    threads.add(spawn(() -> read(from, queue)));
    threads.add(spawn(() -> write(queue, to)));
  }

  private void read(Socket from, BlockingQueue<Chunk> queue) {
    byte[] buffer = new byte[65_536];
    try {
      int length;
      do {
        length = receive(from, buffer);
        if (from.equals(client)) {
          interrupt(buffer, length);
        }
        CompletableFuture<Void> dropped = answerDropped;
        if (dropped == null && from.equals(client) && endsInCommit(buffer, length)) {
          boolean passes = faults.commitsUntilTrap.getAndUpdate(left -> Math.max(0, left - 1)) > 0;
          answerDropped = passes ? null : faults.commitTrap.getAndSet(null);
        } else if (dropped != null && from.equals(server)) {
          close();
          dropped.complete(null);
          return;
        }
        queue.put(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + faults.delayNanos));
      } while (length > 0);
    } catch (InterruptedException e) {
      close();
    }
  }

  private void interrupt(byte[] buffer, int length) {
    faults.interruptions.forEach(
        (text, action) -> {
          if (new String(buffer, 0, length, ISO_8859_1).contains(text)
              && faults.interruptions.remove(text, action)) {
            action.run();
          }
        });
  }

  private static int receive(Socket from, byte[] buffer) {
    try {
      return Math.max(0, from.getInputStream().read(buffer));
    } catch (IOException e) {
      return 0;
    }
  }

  private static boolean endsInCommit(byte[] buffer, int length) {
    int start = length - COMMIT.length();
    return start >= 0
        && COMMIT.equalsIgnoreCase(new String(buffer, start, COMMIT.length(), ISO_8859_1));
  }

  private void write(BlockingQueue<Chunk> queue, Socket to) {
    try {
      Chunk chunk;
      do {
        chunk = queue.take();
        while (!to.isClosed() && (faults.stalled || chunk.due - System.nanoTime() > 0)) {
          LockSupport.parkNanos(
              faults.stalled ? MILLISECONDS.toNanos(10) : chunk.due - System.nanoTime());
        }
        to.getOutputStream().write(chunk.bytes);
        long left = faults.bytesUntilStall.addAndGet(-chunk.bytes.length);
        if (left <= 0 && left + chunk.bytes.length > 0) {
          faults.stalled = true;
        }
      } while (chunk.bytes.length > 0);
    } catch (IOException | InterruptedException e) {
      // The receiver is gone, or the link was cut.
    } finally {
      close();
    }
  }

  synchronized void close() {
    try {
      client.close();
      server.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      onClose.accept(this);
      threads.stream().filter(t -> !t.equals(Thread.currentThread())).forEach(Thread::interrupt);
    }
  }
}
