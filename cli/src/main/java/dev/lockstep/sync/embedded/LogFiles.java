package dev.lockstep.sync.embedded;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.logging.FileHandler;
import java.util.logging.Formatter;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.MDC;

/** Sends all that this process logs to a few files, of which the oldest is dropped. */
final class LogFiles {
  static final String NEWEST = "sync.0.log";

  private static final String PATTERN = "sync.%g.log";
  private static final int FILES = 5;
  private static final long FILE_BYTES = 10 << 20;

  /**
   * The source's advice on its topic is wrong here: this broker flushes each record in place of
   * replicating it, and the disk budget trims a topic that has no retention.
   */
  private static final Pattern CLUSTER_ADVICE =
      Pattern.compile("^Topic '[^']*' (can lose acknowledged records|keeps its records for ever)");

  /**
   * The loggers that say more than warnings. They are kept here, since a logger that nothing refers
   * to forgets its level.
   */
  private static final List<Logger> INFORMATIVE =
      Stream.of(
              "dev.lockstep",
              "kafka.server.KafkaRaftServer",
              "org.apache.kafka.connect.runtime.Worker")
          .map(Logger::getLogger)
          .toList();

  private LogFiles() {}

  static void open(Path newest) throws IOException {
    // Kafka calls Log4j only to offer its levels over JMX, and Log4j would complain of having no
    // provider.
    System.setProperty("log4j.provider", "org.apache.logging.log4j.simple.internal.SimpleProvider");
    Path directory = Files.createDirectories(newest.resolveSibling(""));
    String pattern = directory.toString().replace("%", "%%") + "/" + PATTERN;
    FileHandler files = new FileHandler(pattern, FILE_BYTES, FILES, true);
    files.setEncoding("UTF-8");
    files.setFormatter(new Line());
    files.setFilter(line -> !CLUSTER_ADVICE.matcher(String.valueOf(line.getMessage())).find());
    LogManager.getLogManager().reset();
    Logger root = Logger.getLogger("");
    root.addHandler(files);
    root.setLevel(Boolean.getBoolean("lockstep.verbose") ? Level.INFO : Level.WARNING);
    INFORMATIVE.forEach(logger -> logger.setLevel(Level.INFO));
  }

  private static final class Line extends Formatter {
    @Override
    public String format(LogRecord record) {
      StringWriter text = new StringWriter();
      PrintWriter out = new PrintWriter(text);
      out.printf(
          "%s %s %s%s (%s)%n",
          record.getInstant().truncatedTo(ChronoUnit.MILLIS),
          record.getLevel(),
          Objects.toString(MDC.get("connector.context"), ""),
          formatMessage(record),
          record.getLoggerName());
      if (record.getThrown() != null) {
        record.getThrown().printStackTrace(out);
      }
      return text.toString();
    }
  }
}
