package dev.lockstep.admin.sync;

import dev.lockstep.common.mysql.Endpoint;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/**
 * A MySQL server, as this machine reaches it.
 *
 * @param settings the {@code database.*} keys of its connector, with the password in clear
 */
public record Server(Map<String, String> settings) {
  public String address() {
    return endpoint().address();
  }

  Endpoint endpoint() {
    return Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), settings, false));
  }

  @Override
  public String toString() {
    return address();
  }
}
