package dev.lockstep.admin.follow;

import dev.lockstep.admin.connect.Role;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.config.Settings;
import java.util.Map;
import java.util.Optional;

/** Tells from stored configs which connectors wait for {@code lockstep follow}. */
public final class Standby {
  private Standby() {}

  /** Whether this is the sink of a former primary that has not been fenced yet. */
  public static boolean awaitsRejoin(Map<String, String> config) {
    return Boolean.parseBoolean(config.getOrDefault(Settings.REJOIN_PENDING, "").strip());
  }

  /** The source that has taken over from this topic's, which is then finished. */
  public static Optional<String> successorOf(
      String topic, Map<String, Map<String, String>> configs) {
    int moves =
        configs.values().stream()
            .filter(config -> Role.of(config).equals(Optional.of(Role.SOURCE)))
            .filter(config -> Role.SOURCE.topicOf(config).equals(topic))
            .mapToInt(Predecessor::movesOf)
            .max()
            .orElse(0);
    return configs.entrySet().stream()
        .filter(
            each ->
                Predecessor.in(each.getValue())
                    .filter(old -> old.topic().equals(topic) && old.moves() > moves)
                    .isPresent())
        .map(Map.Entry::getKey)
        .findFirst();
  }
}
