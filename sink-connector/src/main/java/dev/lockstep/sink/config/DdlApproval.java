package dev.lockstep.sink.config;

import java.util.List;

/** Which DDL waits for a person, and which statements a person has let through. */
public record DdlApproval(Scope scope, List<String> approved) {

  /** The statements that need approval. */
  public enum Scope {
    NONE,
    DESTRUCTIVE,
    ALL
  }

  /** Whether the transaction or the rebuild with this id must wait for a person. */
  public boolean holds(String id, boolean destructive) {
    return (scope == Scope.ALL || (scope == Scope.DESTRUCTIVE && destructive))
        && approved.stream().noneMatch(id::equalsIgnoreCase);
  }
}
