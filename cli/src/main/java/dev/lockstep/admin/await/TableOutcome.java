package dev.lockstep.admin.await;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Words;
import java.util.Optional;

/** What a request has come to for one table. The component names are part of the JSON output. */
public record TableOutcome(
    String sink, String database, String table, Result result, String detail) {
  public enum Result {
    EQUAL,
    DIFFERS,
    COPYING,
    COPIED,
    UNFINISHED
  }

  /** Returns nothing if the table is equal, or its copy has begun. */
  public Optional<Failure> problem() {
    return switch (result) {
      case EQUAL, COPYING, COPIED -> Optional.empty();
      case DIFFERS -> Optional.of(new Failure(Kind.DIVERGED, "%s", describe()));
      case UNFINISHED -> Optional.of(Failure.error("%s", describe()));
    };
  }

  public String describe() {
    String line = "%s.%s %s".formatted(database, table, Words.of(result));
    return detail.isEmpty() ? line : line + ": " + detail;
  }
}
