package dev.lockstep.admin.sync;

import dev.lockstep.common.mysql.Endpoint;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/**
 * A MySQL server, as this machine reaches it.
 *
 * @param settings the {@code database.*} keys of its connector, with the password in clear
 */
public record Server(Map<String, String> settings) {
  /** Stands for no server, where only the options' settings count. */
  static final Server NONE = new Server(Map.of());

  public String address() {
    return endpoint().address();
  }

  String user() {
    return settings.getOrDefault(Endpoint.USER, "");
  }

  String password() {
    return settings.getOrDefault(Endpoint.PASSWORD, "");
  }

  /** Whether the config has this server's host and port. */
  boolean isIn(Map<String, String> config) {
    return Configs.address(config).equalsIgnoreCase(Configs.address(settings));
  }

  /** This server, without a rename, and with the other's user and password. */
  Server withAccountOf(Server other) {
    Map<String, String> changed = new HashMap<>(settings);
    changed.remove(Configs.DATABASE_RENAME);
    changed.put(Endpoint.USER, other.user());
    changed.put(Endpoint.PASSWORD, other.password());
    return new Server(changed);
  }

  Endpoint endpoint() {
    return Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), settings, false));
  }

  @Override
  public String toString() {
    return address();
  }
}
