package dev.lockstep.testbed.proxy;

import dev.lockstep.testbed.process.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Forwards one loopback port to another, and fails the way networks do when told to. */
public final class TcpProxy implements AutoCloseable {
  private final ServerSocket listener;
  private final Faults faults = new Faults();
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private volatile int upstream;

  private TcpProxy(ServerSocket listener, int upstream) {
    this.listener = listener;
    this.upstream = upstream;
  }

  public static TcpProxy to(int upstreamPort) {
    try {
      ServerSocket listener = new ServerSocket(Ports.free(), 50, InetAddress.getLoopbackAddress());
      TcpProxy proxy = new TcpProxy(listener, upstreamPort);
      Link.spawn(proxy::accept);
      return proxy;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** How many connections are open. */
  public int connections() {
    return links.size();
  }

  /** Ends every open connection. New ones are still accepted. */
  public void cut() {
    links.forEach(Link::close);
  }

  /** Holds back all bytes and hang-ups, on new connections too, until {@link #flow}. */
  public void stall() {
    faults.stalled = true;
  }

  /** Stalls once about this many more bytes have passed, over all connections. */
  public void stallAfter(long bytes) {
    faults.bytesUntilStall.set(bytes);
  }

  public boolean isStalled() {
    return faults.stalled;
  }

  public void flow() {
    faults.bytesUntilStall.set(Long.MAX_VALUE);
    faults.stalled = false;
  }

  /** Sends new connections to another port and ends the open ones, as a failover does. */
  public void pointTo(int upstreamPort) {
    upstream = upstreamPort;
    cut();
  }

  /** Adds latency in each direction, without lowering throughput. */
  public void delay(Duration eachWay) {
    faults.delayNanos = eachWay.toNanos();
  }

  /**
   * Lets the next statement that ends in COMMIT reach MySQL, then ends its connection in place of
   * the answer. It can see statements only where TLS is off.
   *
   * @return completes when the answer has been dropped
   */
  public CompletableFuture<Void> dropNextCommitAnswer() {
    return dropCommitAnswer(0);
  }

  /** As {@link #dropNextCommitAnswer}, once so many other commits have passed. */
  public CompletableFuture<Void> dropCommitAnswer(int skipped) {
    CompletableFuture<Void> dropped = new CompletableFuture<>();
    faults.commitsUntilTrap.set(skipped);
    faults.commitTrap.set(dropped);
    return dropped;
  }

  /** Runs the action once, just before it passes on an unencrypted request with this text. */
  public void before(String text, Runnable action) {
    faults.interruptions.put(text, action);
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        forward(listener.accept());
      } catch (IOException e) {
        // Either the listener was closed, or the upstream is down and the client was hung up on.
      }
    }
  }

  private void forward(Socket client) throws IOException {
    try {
      Link link =
          new Link(client, new Socket(listener.getInetAddress(), upstream), faults, links::remove);
      links.add(link);
      link.start();
    } catch (IOException e) {
      client.close();
      throw e;
    }
  }

  @Override
  public void close() {
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      cut();
    }
  }
}
