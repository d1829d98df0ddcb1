package dev.lockstep.admin.sync;

import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * All that a plan is made from.
 *
 * @param configs of options whose source is the primary, whichever server {@code --from} names
 * @param notes where those options differ from the typed ones
 */
record Facts(
    Configs configs, Survey survey, Deployment deployment, Roles roles, List<String> notes) {
  /** Reads what the worker has now. */
  interface Connectors {
    Deployment read() throws InterruptedException;
  }

  /** The targets come first, or a running sink could be ahead of the topic's end as it was read. */
  static Facts gather(Configs typed, Function<Configs, Survey> servers, Connectors connectors)
      throws InterruptedException {
    Survey survey = servers.apply(typed);
    Deployment deployment = connectors.read();
    Roles roles = Roles.of(typed, survey, deployment);
    if (!roles.moved()) {
      return new Facts(typed, survey, deployment, roles, List.of());
    }
    MovedOptions moved = new MovedOptions(typed, survey, deployment, roles);
    Configs configs = moved.configs();
    Survey again = servers.apply(configs);
    return new Facts(configs, again, connectors.read().on(roles.topic()), roles, moved.notes());
  }

  String sourceName() {
    return roles.sourceName();
  }

  /** What the options ask for the source. */
  Map<String, String> sourceConfig() {
    return configs.stored(sourceName(), configs.options().source());
  }

  Resets resets() {
    return new Resets(configs.options().reset(), deployment);
  }
}
