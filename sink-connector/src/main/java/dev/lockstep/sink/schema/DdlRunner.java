package dev.lockstep.sink.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.state.SinkState;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a statement exactly once, although DDL commits apart from the checkpoint. The intent to run
 * it is committed first, with a fingerprint of what it changes. After a crash, a fingerprint that
 * differs from the stored one shows that it ran.
 */
final class DdlRunner {
  private static final Logger LOG = LoggerFactory.getLogger(DdlRunner.class);

  private final TargetSchema schema;
  private final SinkState state;
  private final Committer committer;
  private final DatabaseRename rename;

  DdlRunner(TargetSchema schema, SinkState state, Committer committer, DatabaseRename rename) {
    this.schema = schema;
    this.state = state;
    this.committer = committer;
    this.rename = rename;
  }

  /** Whether an earlier attempt committed its intent to run this statement. */
  boolean wasBegun(Message.Ddl message) {
    Checkpoint.Intent intent = state.intent();
    return intent != null && intent.txn().equals(message.txn());
  }

  /**
   * A DROP can run twice, so it needs no fingerprint. The intent tells a restart why tables are
   * gone.
   */
  void intendToDrop(Message.Ddl message) throws InterruptedException {
    commitIntent(new Checkpoint.Intent(message.txn(), ""));
  }

  /** What became of a statement. */
  enum Outcome {
    RAN,
    /** It failed, and has left its tables as they were. */
    FAILED,
    /** A crash has left that open. */
    UNKNOWN
  }

  /** Refuses a failure unless it is {@code tolerated}. */
  Outcome runOnce(Message.Ddl message, TableDdl ddl, Predicate<TargetSchema.DdlFailed> tolerated)
      throws InterruptedException {
    String fingerprint = schema.fingerprint(ddl, rename);
    if (wasBegun(message)) {
      if (!fingerprint.equals(requireNonNull(state.intent()).preDdlFingerprint())) {
        return Outcome.RAN;
      } else if (!ddl.repeatable() && ddl.renames().isEmpty() && ddl.exchangedWith() == null) {
        return Outcome.UNKNOWN;
      }
    }
    try (TargetSchema.DdlSession session = schema.openDdlSession()) {
      commitIntent(new Checkpoint.Intent(message.txn(), fingerprint));
      LOG.info("Running the {} of {} from transaction {}", ddl.kind(), ddl.tables(), message.txn());
      if (session.replay(message, ddl, rename)) {
        return Outcome.RAN;
      }
    } catch (Refusal e) {
      commitIntent(null);
      throw e;
    } catch (TargetSchema.DdlFailed e) {
      String what =
          "The %s of %s from transaction %s failed on the target: %s."
              .formatted(
                  ddl.kind(),
                  ddl.tables().stream().map(rename::apply).toList(),
                  message.txn(),
                  e.getMessage());
      if (!tolerated.test(e)) {
        commitIntent(null);
        throw new Refusal(
            what
                + " All before it is applied. Remove the cause, or drop the table on the target to"
                + " have it copied again; then restart the task.");
      }
      LOG.warn("{}", what);
    }
    commitIntent(null);
    return Outcome.FAILED;
  }

  private void commitIntent(Checkpoint.@Nullable Intent intent) throws InterruptedException {
    state.intend(intent);
    committer.commit();
  }
}
