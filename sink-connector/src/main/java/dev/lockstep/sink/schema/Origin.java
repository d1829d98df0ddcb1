package dev.lockstep.sink.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import java.util.List;

/** The message that a list of steps answers. It says what an operator must approve, by what id. */
sealed interface Origin {
  /** Throws a refusal if {@code ddl.approval} makes steps with these losses wait for a person. */
  void requireApproval(SchemaContext context, List<Losses.Loss> losses);

  /**
   * A schema record at its place in the stream.
   *
   * @param current whether it was written after this attempt began
   */
  record SchemaRecord(
      Message.Schemas schemas, long offset, Position here, String sourceUuid, boolean current)
      implements Origin {
    /** Whether the source's tables may have changed between the record and this attempt. */
    boolean isBacklog() {
      return !current && schemas.earlyAt() == null;
    }

    @Override
    public void requireApproval(SchemaContext context, List<Losses.Loss> losses) {
      String id = "rebuild-" + offset;
      if (!losses.isEmpty() && context.config().ddlApproval().holds(id, true)) {
        throw new Refusal(
            "The source's definition has changed in a way that cannot be replayed, so the sink would drop %s, and copy afresh. ddl.approval makes that wait for a person. All before it is applied. To go on, set ddl.approved=%s on the sink."
                .formatted(new Losses(context.schema()).describe(losses), id));
      }
    }
  }

  /**
   * A statement of the source.
   *
   * @param tables the source tables that it changes on this target; if none, it needs no approval
   */
  record Ddl(Position txn, TableDdl.Kind kind, List<TableId> tables, boolean destructive)
      implements Origin {
    @Override
    public void requireApproval(SchemaContext context, List<Losses.Loss> losses) {
      boolean destroys = destructive || !losses.isEmpty();
      if (!tables.isEmpty() && context.config().ddlApproval().holds(txn.toString(), destroys)) {
        String adjective = destructive ? "destructive " : destroys ? "destructive DROP and " : "";
        throw new Refusal(
            "Transaction %s is the %s%s of %s, and ddl.approval makes it wait for a person. All before it is applied. To run it, set ddl.approved=%s on the sink."
                .formatted(txn, adjective, kind, tables, txn));
      }
    }
  }
}
