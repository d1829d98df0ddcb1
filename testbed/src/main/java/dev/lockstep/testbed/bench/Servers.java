package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.server.MySqlServer;
import java.util.List;
import java.util.stream.Stream;

/** MySQL as the benchmark runs it: the data fits in memory, and targets are fully durable. */
final class Servers {
  private static final List<String> SIZED =
      List.of("--innodb-buffer-pool-size=1G", "--innodb-redo-log-capacity=2G");
  private static final List<String> DURABLE =
      List.of(
          "--sync-binlog=1",
          "--innodb-flush-log-at-trx-commit=1",
          "--innodb-flush-method=fsync",
          "--innodb-doublewrite=ON");

  private Servers() {}

  static MySqlServer source() {
    return MySqlServer.start(SIZED.toArray(String[]::new));
  }

  static MySqlServer target(List<String> options) {
    return MySqlServer.start(
        Stream.of(SIZED, DURABLE, options).flatMap(List::stream).toArray(String[]::new));
  }
}
