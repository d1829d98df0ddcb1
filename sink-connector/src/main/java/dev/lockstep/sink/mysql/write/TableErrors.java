package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.DestinationException;
import java.sql.SQLException;

/** Names the table in an error that stops the task. */
public final class TableErrors {
  private TableErrors() {}

  /** A transient error only ends the attempt. */
  public static RuntimeException on(TableId table, SQLException error) {
    return Failures.isTransient(error)
        ? new DestinationException(error)
        : new Refusal(
            "The target answered, for table %s: %s. %s"
                .formatted(
                    table,
                    Failures.describe(error).replaceFirst("\\.$", ""),
                    Failures.advice(error)));
  }
}
