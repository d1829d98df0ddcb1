package dev.lockstep.avro;

import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** Names the subject under which a schema is registered. */
enum SubjectStrategy {
  TOPIC_RECORD("TopicRecordNameStrategy"),
  RECORD("RecordNameStrategy"),
  TOPIC("TopicNameStrategy");

  private final String className;

  SubjectStrategy(String className) {
    this.className = className;
  }

  /** Takes the name of Confluent's class, with or without its package. */
  static SubjectStrategy parse(String key, String text) {
    String name = text.substring(text.lastIndexOf('.') + 1).strip();
    for (SubjectStrategy strategy : values()) {
      if (strategy.className.equalsIgnoreCase(name)) {
        return strategy;
      }
    }
    throw new ConfigException(
        key, text, "Use TopicRecordNameStrategy, RecordNameStrategy or TopicNameStrategy.");
  }

  /** A schema that is not a named record gets the topic's subject, whatever the strategy. */
  String subject(String topic, boolean isKey, @Nullable String recordName) {
    if (this == TOPIC || recordName == null) {
      return topic + (isKey ? "-key" : "-value");
    }
    return this == RECORD ? recordName : topic + "-" + recordName;
  }
}
