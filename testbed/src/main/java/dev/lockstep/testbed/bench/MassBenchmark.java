package dev.lockstep.testbed.bench;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Single statements that change many rows, on Lockstep and on a native replica. */
@Command(name = "mass", description = "Times mass changes without a key and through cascades")
final class MassBenchmark implements Callable<Void> {

  private static final int CHILDREN = 3;

  @Mixin private Options options = new Options();

  @Override
  public Void call() throws Exception {
    int parents = (int) (50_000 * options.scale);
    List<Integer> keyless =
        List.of((int) (10_000 * options.scale), (int) (100_000 * options.scale));
    try (Source source = new Source(new Sysbench(1, 100, 0))) {
      for (int rows : keyless) {
        source.run("CREATE TABLE keyless" + rows + " (a INT, b INT, c VARCHAR(100))");
        source.insert("keyless" + rows, rows, id -> "(%d,0,'row %d')".formatted(id, id));
      }
      source.run("CREATE TABLE level0 (id INT PRIMARY KEY)");
      source.insert("level0", parents, id -> "(" + id + ")");
      for (int level = 1, rows = parents * CHILDREN; level <= 2; level++, rows *= CHILDREN) {
        source.run(
            "CREATE TABLE level%d (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES level%d (id) ON DELETE CASCADE)"
                .formatted(level, level - 1));
        source.insert(
            "level" + level, rows, id -> "(%d,%d)".formatted(id, (id - 1) / CHILDREN + 1));
      }
      try (Contender replica =
              new NativeMySql(source.server, NativeMySql.Tool.MYSQLDUMP, options.target, 4);
          Contender lockstep = options.lockstep(source, options.setup())) {
        for (Contender contender : List.of(replica, lockstep)) {
          Measurement.copy(source, contender);
          contender.stop();
        }
        for (int rows : keyless) {
          compare(
              "keyless update",
              rows,
              "UPDATE keyless" + rows + " SET b = b + 1",
              source,
              replica,
              lockstep);
        }
        compare("cascading delete", parents, "DELETE FROM level0", source, replica, lockstep);
        source.requireEqual(lockstep);
      }
    }
    return null;
  }

  private static void compare(
      String name, int rows, String statement, Source source, Contender replica, Contender lockstep)
      throws Exception {
    source.run(statement);
    String done = source.mark();
    source.awaitIdle();
    Measurement theirs = Measurement.catchUp(source, replica, rows, done);
    replica.stop();
    Measurement ours = Measurement.catchUp(source, lockstep, rows, done);
    lockstep.stop();
    Report.line(name, rows + " native", theirs);
    Report.line(name, rows + " lockstep", ours);
    Report.line(
        name,
        "ratio",
        String.format(
            Locale.ROOT,
            "%.2f of native's time, %.2f of its target's CPU",
            ours.seconds() / theirs.seconds(),
            ours.targetCpu() / theirs.targetCpu()));
  }
}
