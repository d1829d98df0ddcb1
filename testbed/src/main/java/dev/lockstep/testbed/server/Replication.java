package dev.lockstep.testbed.server;

import dev.lockstep.testbed.process.Ports;

/** MySQL's own replication, by GTID, between two servers of the testbed. */
public final class Replication {
  private Replication() {}

  /** Makes one new server the replica of another. */
  public static void begin(MySqlServer primary, MySqlServer replica) {
    resetBinlog(primary);
    resetBinlog(replica);
    follow(primary, replica);
  }

  public static void follow(MySqlServer primary, MySqlServer replica) {
    replica.execute(
        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1, SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 10000"
            .formatted(Ports.HOST, primary.port()),
        "START REPLICA");
  }

  /** Whether all of the primary's transactions are in the replica's relay log, or applied. */
  public static boolean hasReceived(MySqlServer primary, MySqlServer replica) {
    return replica
        .value(
            "SELECT GTID_SUBSET(GTID_SUBTRACT(?, @@gtid_executed), received_transaction_set) FROM"
                + " performance_schema.replication_connection_status",
            primary.value("SELECT @@gtid_executed"))
        .equals("1");
  }

  /** Lets the replica apply its relay log, and makes it a primary. */
  public static void promote(MySqlServer replica) {
    replica.execute(
        "STOP REPLICA IO_THREAD",
        "START REPLICA SQL_THREAD",
        "DO WAIT_FOR_EXECUTED_GTID_SET((SELECT received_transaction_set FROM"
            + " performance_schema.replication_connection_status))",
        "STOP REPLICA",
        "RESET REPLICA ALL");
  }

  public static void resetBinlog(MySqlServer server) {
    boolean old = server.value("SELECT VERSION()").startsWith("8.0.");
    server.execute(old ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS");
  }
}
