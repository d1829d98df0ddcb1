package dev.lockstep.sink.config;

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

  public void require(Position txn, String kind, Collection<TableId> tables, boolean destructive) {
    if (waits(txn.toString(), destructive)) {
      throw new Refusal(
          "Transaction %s is the %s%s of %s, and ddl.approval makes it wait for a person. All before it is applied. To run it, set ddl.approved=%s on the sink."
              .formatted(txn, destructive ? "destructive " : "", kind, tables, txn));
    }
  }

  /** Whether the rebuilds that the schema record at this offset calls for must wait. */
  public boolean holdsRebuild(long offset) {
    return waits(rebuildId(offset), true);
  }

  public static Refusal rebuildRefusal(long offset, String losses) {
    return new Refusal(
        "The source's definition has changed in a way that cannot be replayed, so the sink would drop %s, and copy afresh. ddl.approval makes that wait for a person. All before it is applied. To go on, set ddl.approved=%s on the sink."
            .formatted(losses, rebuildId(offset)));
  }

  private static String rebuildId(long offset) {
    return "rebuild-" + offset;
  }

  private boolean waits(String id, boolean destructive) {
    return (scope == Scope.ALL || (scope == Scope.DESTRUCTIVE && destructive))
        && approved.stream().noneMatch(id::equalsIgnoreCase);
  }
}
