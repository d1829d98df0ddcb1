package dev.lockstep.admin.diff;

import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** The answers of two servers that have worked at the same time. */
record Both<T>(T source, T target) {
  interface Query<T> {
    T run() throws SQLException;
  }

  /** Both sessions are free again when this returns or throws. */
  static <T> Both<T> read(Query<T> source, Query<T> target)
      throws SQLException, InterruptedException {
    FutureTask<T> onTarget = new FutureTask<>(target::run);
    Thread thread = new Thread(onTarget, "lockstep-diff");
    thread.setDaemon(true);
    thread.start();
    try {
      return new Both<>(source.run(), onTarget.get());
    } catch (ExecutionException e) {
      if (e.getCause() instanceof SQLException failure) {
        throw failure;
      }
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e.getCause());
    } finally {
      thread.join();
    }
  }
}
