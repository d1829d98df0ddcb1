package dev.lockstep.sink.destination;

import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.connect.errors.ConnectException;

/** Waits for work that another thread does on a database. */
public final class Futures {
  private Futures() {}

  /** Throws what the work threw. */
  public static <T> T result(Future<T> work) throws SQLException, InterruptedException {
    try {
      return work.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof SQLException sql) {
        throw sql;
      }
      throw e.getCause() instanceof RuntimeException other ? other : new ConnectException(e);
    }
  }
}
