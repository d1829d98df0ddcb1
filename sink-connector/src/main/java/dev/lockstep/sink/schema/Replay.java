package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed;
import java.util.List;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a statement of the source exactly once, although DDL commits apart from the checkpoint. The
 * intent to run it is committed first, with a fingerprint of what it changes. After a crash, a
 * fingerprint that differs from the stored one shows that it ran.
 *
 * @param tolerated whether the sink goes on after this failure; any other stops the task
 * @param ifRan the steps that follow the statement
 * @param ifFailed those that follow a tolerated failure, which has left the tables as they were
 * @param ifUnknown those that follow a crash which has left open whether it ran
 */
record Replay(
    Message.Ddl message,
    TableDdl ddl,
    Predicate<DdlFailed> tolerated,
    List<Step> ifRan,
    List<Step> ifFailed,
    List<Step> ifUnknown)
    implements Step {
  private static final Logger LOG = LoggerFactory.getLogger(Replay.class);

  @Override
  public void run(StepRunner runner) throws InterruptedException {
    RenameRules rename = runner.context.selection().rename();
    String fingerprint = runner.schema.fingerprint(ddl, rename);
    boolean begun = runner.context.hasBegun(message);
    if (begun && !fingerprint.equals(requireNonNull(runner.state.intent()).preDdlFingerprint())) {
      runner.run(ifRan);
    } else if (begun && !ddl.repeatable() && ddl.moves().isEmpty()) {
      runner.run(ifUnknown);
    } else {
      runner.run(execute(runner, fingerprint, rename) ? ifRan : ifFailed);
    }
  }

  private boolean execute(StepRunner runner, String fingerprint, RenameRules rename)
      throws InterruptedException {
    Checkpoint.Intent intent = new Checkpoint.Intent(message.txn(), fingerprint);
    LOG.info("Running the {} of {} from transaction {}", ddl.kind(), ddl.tables(), message.txn());
    try {
      if (runner.schema.replay(message, ddl, rename, () -> runner.intend(intent))) {
        return true;
      }
    } catch (Refusal e) {
      runner.intend(null);
      throw e;
    } catch (DdlFailed e) {
      List<TableId> targets = ddl.tables().stream().map(rename::apply).toList();
      String what =
          "The %s of %s from transaction %s failed on the target: %s."
              .formatted(ddl.kind(), targets, message.txn(), e.getMessage());
      if (!tolerated.test(e)) {
        runner.intend(null);
        throw new Refusal(
            what
                + " All before it is applied. Remove the cause, or drop the table on the target to"
                + " have it copied again; then restart the task.");
      }
      LOG.warn("{}", what);
    }
    runner.intend(null);
    return false;
  }
}
