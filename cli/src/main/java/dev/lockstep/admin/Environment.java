package dev.lockstep.admin;

import java.util.Map;
import java.util.Optional;

/** Supplies the accounts and secrets that no connector's config holds. */
public interface Environment {
  Map<String, String> variables();

  default Optional<String> variable(String name) {
    return Optional.ofNullable(variables().get(name));
  }

  /** Returns the operator's answer, or nothing if there is nobody to ask. */
  Optional<String> ask(String question);

  /** As {@link #ask}, for an answer that must not be shown. */
  Optional<String> askSecret(String question);
}
