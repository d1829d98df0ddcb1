package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.mysql.Failures;
import dev.lockstep.sink.destination.DestinationException;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.destination.TargetSchema.DdlFailed.Obstacle;
import java.sql.SQLException;
import java.util.Set;

/** Tells what stood in the way of DDL on the target, by MySQL's error. */
public final class DdlErrors {
  private static final Set<Integer> DEFINITION =
      Set.of(
          1061, 1091, 1176, // an index or a constraint of that name exists, or does not
          1069, // too many indexes
          1071, 1118, 1709, // an index or a row is too long for the row format
          1553, 1822, 6125, // a foreign key needs an index
          1059, 1826, 3821, 3822, 3940, // a constraint's name is too long, taken or unknown
          1828, 1829, 1830, 1832, 1833, 3780, // a foreign key needs a column as it is
          1736, // the tables of an EXCHANGE PARTITION differ
          1286, 3161); // the engine is missing or disabled

  /** Errors about rows whose SQLSTATE does not say so. */
  private static final Set<Integer> ROWS =
      Set.of(1062, 1265, 1366, 1526, 1859, 3751, 3752, 3819, 3903);

  private DdlErrors() {}

  /** Throws a transient error, since the next attempt runs the statement again. */
  public static TargetSchema.DdlFailed of(SQLException error) {
    if (Failures.isTransient(error)) {
      throw new DestinationException(error);
    }
    Obstacle obstacle =
        DEFINITION.contains(error.getErrorCode())
            ? Obstacle.DEFINITION
            : ROWS.contains(error.getErrorCode()) || Failures.isAboutValue(error)
                ? Obstacle.ROWS
                : Obstacle.OTHER;
    return new TargetSchema.DdlFailed(obstacle, Failures.describe(error));
  }
}
