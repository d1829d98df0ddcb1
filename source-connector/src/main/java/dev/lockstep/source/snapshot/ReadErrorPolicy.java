package dev.lockstep.source.snapshot;

import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.source.plan.TableScan;
import dev.lockstep.source.server.DeadWorkerGuard;
import java.io.IOException;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what a failed chunk read means. A fault of one table delays or stalls that table's scan.
 * Any other is thrown on: a transient one to be waited out, and the rest to end the run.
 */
record ReadErrorPolicy(TableScan scan, Attempt attempt) {
  private static final Logger LOG = LoggerFactory.getLogger(ReadErrorPolicy.class);
  private static final int TABLESPACE_DISCARDED = 1814;

  /** What the policy can ask of, and do about, the try that has failed. */
  interface Attempt {
    /** Whether it came as far as reading the table. */
    boolean reachedTable();

    /** Waits for the binlog reader to catch up, and says whether it met DDL on the table. */
    boolean redefinedMeanwhile() throws SQLException, IOException, InterruptedException;

    void stall(Stall stall) throws InterruptedException;

    void discardBounds(String why);
  }

  void aborted(ReadAborted e) throws InterruptedException {
    if (e.stall.retriable()) {
      retryOrStall(e.stall);
    } else {
      attempt.stall(e.stall);
    }
  }

  void failed(SQLException e) throws SQLException, IOException, InterruptedException {
    if (e.getErrorCode() == SnapshotConnection.LOCK_WAIT_TIMEOUT) {
      retryOrStall(Stall.LOCKED);
    } else if (e.getErrorCode() == TABLESPACE_DISCARDED) {
      attempt.stall(Stall.NO_TABLESPACE);
    } else if (DeadWorkerGuard.ended(e)) {
      retryOrStall(Stall.WORKER_SILENT);
    } else if (Failures.isTransient(e)) {
      retryOrStall(Stall.brief("its reads keep failing with " + Failures.describe(e)));
      throw e;
    } else if (!attempt.reachedTable()) {
      throw e;
    } else if (Failures.isAboutValue(e)
        && scan.kind() == TableScan.Kind.COPY
        && scan.retries().skipVirtualColumns()) {
      LOG.info(
          "Reading {} without its virtual columns, which targets compute themselves: {}",
          scan.table(),
          Failures.describe(e));
    } else if (attempt.redefinedMeanwhile()) {
      LOG.debug("DDL on {} has ended a read of it", scan.table());
    } else if (scan.hasGivenBounds()) {
      attempt.discardBounds(Failures.describe(e));
    } else {
      attempt.stall(Stall.unreadable(new TableRefusal(Failures.describe(e))));
    }
  }

  /** Rows that DDL has changed under the read may fail to decode in any way. */
  void failed(RuntimeException e) throws SQLException, IOException, InterruptedException {
    if (e instanceof TableRefusal refusal) {
      attempt.stall(Stall.unreadable(refusal));
    } else if (!attempt.reachedTable() || !attempt.redefinedMeanwhile()) {
      throw e;
    }
  }

  void retryOrStall(Stall stall) throws InterruptedException {
    scan.sizer().readFailed();
    if (scan.retries().failed()) {
      attempt.stall(stall);
    }
  }
}
