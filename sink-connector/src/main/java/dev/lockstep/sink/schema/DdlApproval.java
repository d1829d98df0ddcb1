package dev.lockstep.sink.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.List;

/** Which DDL waits for a person, and which statements a person has let through. */
public record DdlApproval(Scope scope, List<String> approved) {

  /** The statements that need approval. */
  public enum Scope {
    NONE,
    DESTRUCTIVE,
    ALL
  }

  void require(Position txn, String kind, Collection<TableId> tables, boolean destructive) {
    if ((scope == Scope.ALL || (scope == Scope.DESTRUCTIVE && destructive))
        && approved.stream().noneMatch(txn.toString()::equalsIgnoreCase)) {
      throw new Refusal(
          "Transaction %s is the %s%s of %s, and ddl.approval makes it wait for a person. All before it is applied. To run it, set ddl.approved=%s on the sink."
              .formatted(txn, destructive ? "destructive " : "", kind, tables, txn));
    }
  }
}
