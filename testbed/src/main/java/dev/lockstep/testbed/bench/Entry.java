package dev.lockstep.testbed.bench;

import java.util.Locale;

/** The contenders that {@code --only} can name. */
enum Entry {
  DEBEZIUM,
  DEBEZIUM_AVRO,
  MYDUMPER,
  NATIVE,
  LOCKSTEP,
  LOCKSTEP_AVRO,
  SYNC;

  boolean isOurs() {
    return this == LOCKSTEP || this == LOCKSTEP_AVRO || this == SYNC;
  }

  boolean isDebezium() {
    return this == DEBEZIUM || this == DEBEZIUM_AVRO;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
