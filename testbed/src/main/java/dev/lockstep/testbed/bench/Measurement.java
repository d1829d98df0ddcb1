package dev.lockstep.testbed.bench;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/**
 * One timed piece of work.
 *
 * @param cpu seconds by process
 */
record Measurement(long rows, double seconds, Map<String, Double> cpu, long kafkaBytes) {

  interface Work {
    void run() throws Exception;
  }

  static Measurement copy(Source source, Contender contender) throws Exception {
    Measurement measurement =
        of(
            source,
            contender,
            source.rows(),
            () -> {
              contender.start();
              contender.awaitCopy();
            });
    contender.settle();
    return measurement;
  }

  /** Times a stopped contender from its start until the query {@code mark} has a row. */
  static Measurement catchUp(Source source, Contender contender, long count, String mark)
      throws Exception {
    return of(
        source,
        contender,
        count,
        () -> {
          contender.resume();
          Await.row(contender, mark);
        });
  }

  static Measurement of(Source source, Contender contender, long rows, Work work) throws Exception {
    Map<String, Long> processes = new TreeMap<>(contender.processes());
    processes.put("source", source.server.pid());
    processes.put("target", contender.target().pid());
    return of(processes, contender::kafkaBytes, rows, work);
  }

  static Measurement of(Map<String, Long> processes, LongSupplier kafkaBytes, long rows, Work work)
      throws Exception {
    Map<String, Double> cpu = new TreeMap<>();
    processes.forEach((role, pid) -> cpu.put(role, cpuSeconds(pid)));
    long bytes = kafkaBytes.getAsLong();
    long started = System.nanoTime();
    work.run();
    double seconds = (System.nanoTime() - started) / 1e9;
    processes.forEach((role, pid) -> cpu.merge(role, cpuSeconds(pid), (then, now) -> now - then));
    return new Measurement(rows, seconds, cpu, kafkaBytes.getAsLong() - bytes);
  }

  /** Watches the process for a second. */
  static boolean isIdle(long pid) {
    double before = cpuSeconds(pid);
    LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
    return cpuSeconds(pid) - before < 0.1;
  }

  private static double cpuSeconds(long pid) {
    return ProcessHandle.of(pid).flatMap(p -> p.info().totalCpuDuration()).orElseThrow().toMillis()
        / 1000.0;
  }

  double targetCpu() {
    return requireNonNull(cpu.get("target"));
  }

  double rate() {
    return rows / seconds;
  }

  double bytesPerRow() {
    return (double) kafkaBytes / rows;
  }

  @Override
  public String toString() {
    String processes =
        cpu.entrySet().stream()
            .map(
                process ->
                    String.format(Locale.ROOT, "%s %.1f", process.getKey(), process.getValue()))
            .collect(Collectors.joining(", "));
    return String.format(
        Locale.ROOT,
        "%,8.0f/s %6.1f s %5.0f Kafka B/row   CPU s: %s",
        rate(),
        seconds,
        bytesPerRow(),
        processes);
  }
}
