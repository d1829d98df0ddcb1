package dev.lockstep.admin.sync;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Has each {@code --reset} act once, although it may stay in a unit file for good. The connector's
 * config notes the reset that has acted, until a command comes without it. Another number, as in
 * {@code --reset source:2}, acts anew.
 */
record Resets(List<String> typed, Deployment deployment) {
  static final String KEY = "sync.reset";

  static String nameIn(String reset) {
    return reset.replaceFirst(":\\d+$", "");
  }

  /** The word {@code source} stands for the source, whatever its name. */
  private Optional<String> of(String name) {
    String role = ConnectorNames.isSource(name) ? ConnectorNames.SOURCE : name;
    return typed.stream()
        .filter(reset -> nameIn(reset).equals(name) || nameIn(reset).equals(role))
        .findFirst();
  }

  boolean acts(String name) {
    return of(name).isPresent() && spent(name).isEmpty();
  }

  /** The reset of this connector that the options repeat. */
  Optional<String> spent(String name) {
    return of(name).filter(reset -> reset.equals(deployment.config(name).get(KEY)));
  }

  /**
   * The worker takes no new config while the connector's server is down, so the note then stays.
   */
  Map<String, String> noted(String name, Map<String, String> config, boolean serverIsUp) {
    Map<String, String> noted = new TreeMap<>(config);
    noted.remove(KEY);
    (serverIsUp ? of(name) : Optional.ofNullable(deployment.config(name).get(KEY)))
        .ifPresent(reset -> noted.put(KEY, reset));
    return noted;
  }
}
