package dev.lockstep.common.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.function.Supplier;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.common.metrics.internals.PluginMetricsImpl;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.junit.jupiter.api.Test;

class GaugesTest {
  private static final Map<String, String> TASK = Map.of("connector", "gauges", "task", "0");

  @Test
  void theWorkerSeesTheSameValuesAsTheMBean() throws JMException {
    try (Metrics worker = new Metrics();
        Gauges gauges = gauges(() -> new PluginMetricsImpl(worker, TASK))) {
      gauges.number("arrived").set(1);
      gauges.meter("rows").accept(7);

      for (String name : new String[] {"arrived", "rows-total"}) {
        assertThat(worker.metric(worker.metricName(name, "plugins", TASK)).metricValue())
            .isEqualTo(attribute(name));
      }
      assertThat(attribute("rows-total")).isEqualTo(7.0);
    }
  }

  @Test
  void aWorkerWithoutPluginMetricsStillGetsTheMBean() throws JMException {
    try (Gauges gauges =
        gauges(
            () -> {
              throw new NoSuchMethodError("pluginMetrics");
            })) {
      gauges.number("arrived").set(1);
      assertThat(attribute("arrived")).isEqualTo(1.0);
    }
  }

  @Test
  void startsWhileAnAbandonedTaskStillHoldsTheNames() throws JMException {
    try (Metrics worker = new Metrics()) {
      try (Gauges abandoned = gauges(() -> new PluginMetricsImpl(worker, TASK))) {
        abandoned.number("arrived");
      }
      try (Gauges gauges = gauges(() -> new PluginMetricsImpl(worker, TASK))) {
        gauges.number("arrived").set(1);
        assertThat(attribute("arrived")).isEqualTo(1.0);
      }
    }
  }

  private static Gauges gauges(Supplier<PluginMetrics> pluginMetrics) {
    Object context =
        Proxy.newProxyInstance(
            GaugesTest.class.getClassLoader(),
            new Class<?>[] {SinkTaskContext.class},
            (proxy, method, arguments) -> pluginMetrics.get());
    return new Gauges("sink", "gauges", (SinkTaskContext) context);
  }

  private static Object attribute(String name) throws JMException {
    return ManagementFactory.getPlatformMBeanServer()
        .getAttribute(new ObjectName("lockstep:type=sink,connector=gauges"), name);
  }
}
