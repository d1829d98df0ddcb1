package dev.lockstep.common.state;

import java.util.Locale;
import java.util.stream.Stream;

/** The documented values of {@code table_status.state}. */
public enum TableState {
  COPYING,
  COPIED,
  VERIFIED,
  DIVERGED;

  /** An unknown word counts as {@link #DIVERGED}, so that an edited row never looks healthy. */
  static TableState parse(String stored) {
    return Stream.of(values())
        .filter(state -> state.toString().equals(stored))
        .findAny()
        .orElse(DIVERGED);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
