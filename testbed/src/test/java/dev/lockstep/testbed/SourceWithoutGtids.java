package dev.lockstep.testbed;

import dev.lockstep.testbed.server.MySqlServer;

/** A source that is read by file and offset. It starts on first use and ends with the test JVM. */
public final class SourceWithoutGtids {
  private static MySqlServer server;

  private SourceWithoutGtids() {}

  public static synchronized MySqlServer get() {
    if (server == null) {
      server = MySqlServer.start("--gtid-mode=OFF");
      Runtime.getRuntime().addShutdownHook(new Thread(server::close));
    }
    return server;
  }

  /** This server, or else the shared source, which has GTIDs. */
  public static MySqlServer unless(boolean gtids) {
    return gtids ? Shared.source() : get();
  }
}
