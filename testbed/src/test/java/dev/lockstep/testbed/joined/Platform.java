package dev.lockstep.testbed.joined;

import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The servers and connectors on which a {@link Scenario} runs, whether real or simulated. */
public interface Platform {
  /** One database on a server, as an application sees it. */
  interface Database {
    String name();

    /** Runs the statements in one session. */
    void execute(String... statements);

    List<String> tables();

    /** None if there is no such table. */
    List<String> columns(String table);

    /** Each row's values as text, by column. A row may have further entries that describe them. */
    List<Map<String, String>> rows(String table);
  }

  /** What an operator can do with any of the three connectors. */
  interface Connector {
    String name();

    /** Changes the config for the next start. Null removes the key. */
    void set(String key, Object value);

    /** Starts the connector, or gives it a new task with the config as it now is. */
    void start();

    void stop();

    /** Replaces the task with one that has the same config. */
    void restartTask();
  }

  interface Source extends Connector {
    /** Has the stopped connector begin a new stream at its next start. */
    void resetOffsets();

    boolean hasOffset();

    /**
     * Asks for a new copy as an operator does, and returns once the source has announced it.
     *
     * @param table null for all tables
     * @param connector null for all sinks
     */
    void recopy(@Nullable String table, @Nullable String connector);
  }

  /** A row of {@code table_status}. */
  record Status(String state, String reason) {}

  interface Sink extends Connector {
    /** The copy. What its owner does there skips the binlog and the foreign key checks. */
    Database copy();

    Map<String, Status> status();

    /** Waits until the sink has applied all that the source has logged by now. */
    void awaitCaughtUp();

    /** Has the stopped connector go on from the topic's end. */
    void skipToEnd();

    /** Lets so many commits pass, and ends the sink's attempt just after the next. */
    void crashAfter(int commits);

    /** Whether an operator has had to give up the target's own rows with {@code force}. */
    boolean wasForced();

    String displacedRows();

    /** All that the state database holds, as text. */
    String storedState();

    /**
     * Hands over, as text, each event that the sink has caused in the binlog since the last call.
     */
    void readBinlog(Consumer<String> reader);
  }

  /**
   * A published change, or a row of a snapshot.
   *
   * @param offset of its record in the stream. With {@code index} it orders the events of all
   *     topics.
   * @param before null if it adds the row
   * @param after null if it deletes the row
   */
  record Event(
      long offset,
      int index,
      @Nullable Map<String, String> before,
      @Nullable Map<String, String> after) {}

  interface Publisher extends Connector {
    /** From here to the next start, a failure of the task fails no wait. */
    void expectFailure();

    String awaitFailure();

    void resetOffsets();

    /** Each topic's events are in order. After a crash, some are there twice. */
    List<Event> events();

    /** All that the publisher has written to Kafka, as text. */
    String written();
  }

  Database database();

  Source source();

  /** A sink that is not started yet. The suffix ends the name of its copy. */
  Sink addSink(String suffix);

  Publisher addPublisher();

  /** Whether Kafka may lose records at any time. Real brokers do not. */
  boolean losesRecords();

  /** Lets the connectors work for a moment. Real ones do so anyway. */
  void letRun();

  /** Waits for the condition, and fails if it does not come or if a connector stops. */
  void await(String what, BooleanSupplier condition);

  /**
   * Does the work while an application repeats its write, at moments that the work does not choose.
   */
  void whileWriting(Runnable write, Runnable work);
}
