package dev.lockstep.testbed.kafka;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import dev.lockstep.testbed.process.Ports;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import javax.management.Attribute;
import javax.management.JMException;
import javax.management.MBeanFeatureInfo;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Reads another JVM's MBeans. */
public final class Jmx {
  private static final String AGENT = "com.sun.management.jmxremote.";

  private final JMXServiceURL url;

  private Jmx(JMXServiceURL url) {
    this.url = url;
  }

  // Started by flags, the agent would also open a port on every interface.
  static Jmx attach(long pid) {
    String port = Integer.toString(Ports.free());
    Properties agent = new Properties();
    agent.put(AGENT + "host", Ports.HOST);
    agent.put(AGENT + "port", port);
    agent.put(AGENT + "rmi.port", port);
    agent.put(AGENT + "authenticate", "false");
    agent.put(AGENT + "ssl", "false");
    try {
      VirtualMachine machine = VirtualMachine.attach(Long.toString(pid));
      try {
        machine.startManagementAgent(agent);
      } finally {
        machine.detach();
      }
      return new Jmx(
          new JMXServiceURL(
              "service:jmx:rmi:///jndi/rmi://%s:%s/jmxrmi".formatted(Ports.HOST, port)));
    } catch (IOException | AttachNotSupportedException e) {
      throw new IllegalStateException("Could not attach to process " + pid, e);
    }
  }

  /** The attributes of each MBean that matches a name or a pattern, by the MBean's name. */
  @SuppressWarnings("BanJNDI") // The only peer is a child process of ours, on loopback.
  public Map<String, Map<String, Object>> beans(String pattern) {
    try (JMXConnector connector = JMXConnectorFactory.connect(url)) {
      MBeanServerConnection server = connector.getMBeanServerConnection();
      Map<String, Map<String, Object>> beans = new TreeMap<>();
      for (ObjectName name : server.queryNames(new ObjectName(pattern), null)) {
        String[] names =
            Arrays.stream(server.getMBeanInfo(name).getAttributes())
                .map(MBeanFeatureInfo::getName)
                .toArray(String[]::new);
        Map<String, Object> values = new HashMap<>();
        for (Attribute attribute : server.getAttributes(name, names).asList()) {
          values.put(attribute.getName(), attribute.getValue());
        }
        beans.put(name.toString(), values);
      }
      return beans;
    } catch (IOException | JMException e) {
      throw new IllegalStateException("Could not read " + pattern, e);
    }
  }

  @SuppressWarnings("BanJNDI") // As above.
  public List<ThreadInfo> threads() {
    try (JMXConnector connector = JMXConnectorFactory.connect(url)) {
      return List.of(
          ManagementFactory.getPlatformMXBean(
                  connector.getMBeanServerConnection(), ThreadMXBean.class)
              .dumpAllThreads(false, false, 0));
    } catch (IOException e) {
      throw new IllegalStateException("Could not list the threads", e);
    }
  }

  /** A numeric attribute, summed over the MBeans that match; throws if none has it. */
  public double number(String pattern, String attribute) {
    return beans(pattern).values().stream()
        .filter(values -> values.get(attribute) instanceof Number)
        .mapToDouble(values -> ((Number) values.getOrDefault(attribute, 0)).doubleValue())
        .reduce(Double::sum)
        .orElseThrow(() -> new IllegalStateException("No MBean " + pattern + " has " + attribute));
  }
}
