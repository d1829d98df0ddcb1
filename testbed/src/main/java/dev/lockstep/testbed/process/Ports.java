package dev.lockstep.testbed.process;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** Free loopback ports. */
public final class Ports {
  public static final String HOST = "127.0.0.1";

  // Below the ephemeral range, so that no outgoing connection takes a port while its server is
  // down.
  private static final int FIRST = 10_000;
  private static final int END = 32_000;
  // The build's test JVMs never share a port, since each takes those with its own remainder.
  private static final int MAX_FORKS = 8;
  private static final int REMAINDER = Integer.getInteger("lockstep.fork", 0) % MAX_FORKS;

  private static final Set<Integer> GIVEN = new HashSet<>();

  private Ports() {}

  /** A port that nothing listens on and that this JVM has not handed out before. */
  public static synchronized int free() {
    for (int attempt = 0; attempt < 1000; attempt++) {
      int block = ThreadLocalRandom.current().nextInt(FIRST / MAX_FORKS, END / MAX_FORKS);
      int port = block * MAX_FORKS + REMAINDER;
      if (GIVEN.add(port) && canBind(port)) {
        return port;
      }
    }
    throw new IllegalStateException("No free loopback port between " + FIRST + " and " + END);
  }

  private static boolean canBind(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
