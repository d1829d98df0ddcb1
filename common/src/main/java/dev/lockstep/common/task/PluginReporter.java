package dev.lockstep.common.task;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.Measurable;
import org.apache.kafka.common.metrics.MetricsReporter;
import org.apache.kafka.common.metrics.PluginMetrics;

/**
 * Repeats each metric among Connect's plugin metrics (KIP-877), which the worker's own reporters
 * see. The worker removes them when the task ends.
 */
final class PluginReporter implements MetricsReporter {
  private final PluginMetrics worker;

  PluginReporter(PluginMetrics worker) {
    this.worker = worker;
  }

  @Override
  public void metricChange(KafkaMetric metric) {
    Measurable value = (config, now) -> ((Number) metric.metricValue()).doubleValue();
    worker.addMetric(
        worker.metricName(metric.metricName().name(), "", new LinkedHashMap<>()), value);
  }

  /** All that exists by now is Kafka's own count of metrics. */
  @Override
  public void init(List<KafkaMetric> existing) {}

  @Override
  public void metricRemoval(KafkaMetric metric) {}

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
