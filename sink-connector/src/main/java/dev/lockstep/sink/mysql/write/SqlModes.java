package dev.lockstep.sink.mysql.write;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The modes in which a row can be written. The binlog does not say which one the source had. */
final class SqlModes {
  private static final String ALWAYS = "NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION";

  /** A row that this accepts gets the same dates in every other mode. */
  static final String STRICTEST =
      ALWAYS + ",STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO";

  private static final List<String> DATE_FLAGS =
      List.of("ALLOW_INVALID_DATES", "NO_ZERO_DATE", "NO_ZERO_IN_DATE");

  /**
   * The sql_mode flags that can change the value of an expression. NO_UNSIGNED_SUBTRACTION counts
   * only as the server opens a table.
   */
  private static final List<String> FLAGS =
      Stream.concat(
              DATE_FLAGS.stream(), Stream.of("TIME_TRUNCATE_FRACTIONAL", "PAD_CHAR_TO_FULL_LENGTH"))
          .toList();

  /** Every combination of the flags, without strictness. Those with fewer come first. */
  static final List<String> LENIENT = combinations(FLAGS);

  /**
   * The modes in which to try one {@linkplain HeldInstances instance} of a table after another. The
   * combinations of the flags on dates repeat, since the first instances come from the cache.
   */
  static final List<String> FOR_INSTANCES =
      Collections.nCopies(4, combinations(DATE_FLAGS)).stream().flatMap(List::stream).toList();

  interface Work<T> {
    T run() throws SQLException;
  }

  private SqlModes() {}

  private static List<String> combinations(List<String> flags) {
    return IntStream.range(0, 1 << flags.size())
        .boxed()
        .sorted(Comparator.comparing(Integer::bitCount))
        .map(
            bits ->
                IntStream.range(0, flags.size())
                    .filter(i -> (bits >> i & 1) == 1)
                    .mapToObj(i -> "," + flags.get(i))
                    .collect(Collectors.joining("", ALWAYS, "")))
        .toList();
  }

  /** Runs the work in a mode, and leaves the session in {@link Endpoint#SQL_MODE}. */
  static <T> T in(Connection connection, String mode, Work<T> work) throws SQLException {
    Queries.execute(connection, "SET SESSION sql_mode = ?", mode);
    try {
      return work.run();
    } finally {
      if (!connection.isClosed()) {
        Queries.execute(connection, "SET SESSION sql_mode = ?", Endpoint.SQL_MODE);
      }
    }
  }
}
