package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.state.StoredState;
import java.sql.SQLException;

/** Waits on the {@code table_status} of a contender that is Lockstep. */
record SinkProgress(Source source, Contender contender) {
  void awaitCopied() throws SQLException {
    awaitAll("state <> 'copying'");
  }

  void awaitVerified() throws SQLException {
    awaitAll("state = 'verified'");
  }

  void awaitVerifiedSince(String utcTime) throws SQLException {
    awaitAll("last_verified_at >= '" + utcTime + "'");
  }

  private void awaitAll(String condition) throws SQLException {
    Await.row(
        contender,
        "SELECT 1 FROM %s.table_status HAVING SUM(%s) = %d"
            .formatted(StoredState.DEFAULT_DATABASE, condition, source.tables().size()));
  }
}
