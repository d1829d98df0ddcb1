package dev.lockstep.admin.connect;

import dev.lockstep.admin.Words;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What a connector does with a stream. */
public enum Role {
  SOURCE("LockstepSource", "topic"),
  SINK("LockstepSink", "topics"),
  PUBLISHER("LockstepPublish", "topic");

  private final String alias;
  final String topicKey;

  Role(String alias, String topicKey) {
    this.alias = alias;
    this.topicKey = topicKey;
  }

  /** Connect takes a class's full name, its simple name, or that without "Connector". */
  public static Optional<Role> of(Map<String, String> config) {
    String name = config.getOrDefault("connector.class", "").strip();
    String simple = name.substring(name.lastIndexOf('.') + 1);
    return Stream.of(values())
        .filter(role -> simple.equals(role.alias) || simple.equals(role.alias + "Connector"))
        .findAny();
  }

  /** The topic that the stored config of a connector of this role names. */
  public String topicOf(Map<String, String> config) {
    return config.getOrDefault(topicKey, "").replace(",", "").strip();
  }

  @Override
  public String toString() {
    return Words.of(this);
  }
}
