package dev.lockstep.testbed.migrate;

import dev.lockstep.testbed.server.MySqlServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/**
 * Gives a class of tests two servers of its own, since a move concerns all accounts and writers.
 */
abstract class OwnServers {
  static MySqlServer old;
  static MySqlServer next;

  @BeforeAll
  static void startServers() {
    old = MySqlServer.start();
    next = MySqlServer.start();
  }

  @AfterAll
  static void stopServers() {
    old.close();
    next.close();
  }
}
