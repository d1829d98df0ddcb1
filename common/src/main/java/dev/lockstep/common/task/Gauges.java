package dev.lockstep.common.task;

import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.DoubleSupplier;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.metrics.KafkaMetricsContext;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.MetricsReporter;
import org.apache.kafka.common.metrics.Sensor;
import org.apache.kafka.common.metrics.stats.Meter;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's metrics, as the MBean {@code lockstep:type=TYPE,connector=NAME}. Given the task's
 * context, they are also Connect's plugin metrics, where the worker has those.
 */
public final class Gauges implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Gauges.class);

  private final Metrics metrics = new Metrics();
  private final String type;
  private final Map<String, String> tags;

  public Gauges(String type, String connector) {
    this.type = type;
    this.tags = Map.of("connector", connector);
    JmxReporter jmx = new JmxReporter();
    jmx.contextChange(new KafkaMetricsContext("lockstep"));
    metrics.addReporter(jmx);
  }

  public Gauges(String type, String connector, SourceTaskContext context) {
    this(type, connector);
    reportToWorker(() -> new PluginReporter(context.pluginMetrics()));
  }

  public Gauges(String type, String connector, SinkTaskContext context) {
    this(type, connector);
    reportToWorker(() -> new PluginReporter(context.pluginMetrics()));
  }

  /** No signature here may name {@code PluginMetrics}, which a worker before Kafka 4.1 lacks. */
  private void reportToWorker(Supplier<MetricsReporter> reporter) {
    try {
      metrics.addReporter(reporter.get());
    } catch (NoSuchMethodError | NoClassDefFoundError olderWorker) {
      LOG.debug("This worker has no plugin metrics. The task's own MBean has them all.");
    }
  }

  public void add(String name, DoubleSupplier value) {
    Gauge<Double> gauge = (config, now) -> value.getAsDouble();
    metrics.addMetric(metrics.metricName(name, type, tags), gauge);
  }

  /** A number that the caller sets or adds to. */
  public AtomicLong number(String name) {
    AtomicLong number = new AtomicLong();
    add(name, number::get);
    return number;
  }

  public Measured measured(String name) {
    Measured measured = new Measured(System::nanoTime);
    add(name, measured::get);
    return measured;
  }

  /** The seconds since a time that the caller sets, in epoch milliseconds; NaN until then. */
  public AtomicLong age(String name) {
    return age(name, 0, Double.NaN);
  }

  /** An age from which {@code lessMillis} are taken off, and which is {@code unset} at first. */
  public AtomicLong age(String name, long lessMillis, double unset) {
    AtomicLong time = new AtomicLong();
    add(name, () -> time.get() == 0 ? unset : secondsSince(time.get() + lessMillis));
    return time;
  }

  public static double secondsSince(long epochMillis) {
    return Math.max(0, System.currentTimeMillis() - epochMillis) / 1000.0;
  }

  /** Counts into {@code NAME-total} and {@code NAME-rate}. */
  public LongConsumer meter(String name) {
    Sensor sensor = metrics.sensor(name);
    sensor.add(
        new Meter(
            metrics.metricName(name + "-rate", type, tags),
            metrics.metricName(name + "-total", type, tags)));
    return count -> sensor.record((double) count);
  }

  @Override
  public void close() {
    metrics.close();
  }
}
