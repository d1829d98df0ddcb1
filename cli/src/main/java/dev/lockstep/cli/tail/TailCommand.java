package dev.lockstep.cli.tail;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.topic.Topics;
import dev.lockstep.cli.io.CommonOptions;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Text;
import dev.lockstep.common.kafka.PartitionReader;
import dev.lockstep.common.wire.RecordValues;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lockstep tail}. */
@Command(
    name = "tail",
    description = "Show the stream: offset, time, transaction, operation, table, values.")
public final class TailCommand implements Callable<Integer> {
  private static final Duration RECENT = Duration.ofMinutes(10);

  /** Records are stamped by the worker's clock, and commits by the source's. */
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(1);

  /** Only a transaction's first record has its id, so reading begins this many offsets earlier. */
  private static final long LOOK_BACK = 1_000;

  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration SILENCE = Duration.ofSeconds(30);

  private final Terminal terminal;
  private final TailFormatter formatter = new TailFormatter();
  private long shown;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "From this time (2030-01-31T09:30:00Z) or this long ago (2h). By default 10m.")
  @Nullable Instant since;

  @Option(names = "--offset", paramLabel = "N", description = "From this Kafka offset.")
  @Nullable Long offset;

  @Option(
      names = "--table",
      paramLabel = "TABLE",
      description = "Only this table, as db.table or table, by the source's name. Repeatable.")
  List<String> tables = new ArrayList<>();

  @Option(
      names = {"-f", "--follow"},
      description = "Go on at the topic's end, until Ctrl-C.")
  boolean follow;

  @Option(names = "--limit", paramLabel = "N", description = "Stop after this many lines.")
  long limit = Long.MAX_VALUE;

  @Option(names = "--all", description = "Also show copied rows and control records.")
  boolean all;

  @Option(names = "--full", description = "Do not shorten long values.")
  boolean full;

  @Mixin CommonOptions options = new CommonOptions();

  public TailCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws InterruptedException {
    if (offset != null && since != null) {
      throw new Failure(Kind.INVALID, "Give --since or --offset, not both.");
    } else if (limit < 1 || (offset != null && offset < 0)) {
      throw new Failure(Kind.INVALID, "--limit counts from 1, and --offset from 0.");
    } else if (offset == null && since == null) {
      since = Instant.now().minus(RECENT);
    }
    Cluster cluster = options.cluster(terminal);
    if (cluster.topics().size() > 1) {
      throw new Failure(Kind.INVALID, "Choose one of %s with --topic.", cluster.topics());
    }
    Connector connector = cluster.connectors().get(0);
    try (PartitionReader topic = Topics.reader(connector, connector.topic(), SILENCE)) {
      if (!topic.exists()) {
        throw new Failure(
            Kind.ERROR, "There is no topic '%s' yet. Its source creates it.", connector.topic());
      }
      read(topic, Topics.values(connector));
    }
    if (shown == 0) {
      terminal.err().println("Nothing matches. Try an earlier --since, --offset 0, or --all.");
    }
    return Exit.OK.code();
  }

  private void read(PartitionReader topic, RecordValues values) {
    long start = topic.start();
    long end = topic.end();
    long from = since != null ? topic.offsetAt(since.minus(CLOCK_SKEW)) : requireNonNull(offset);
    if (offset != null && offset > end) {
      throw new Failure(Kind.INVALID, "Offset %d lies past the topic's end, %d.", offset, end);
    } else if (start > 0 && (from < start || (from == start && since != null))) {
      terminal.err().println("The records before offset " + start + " have been deleted.");
    }
    long next = Math.max(start, from - LOOK_BACK);
    topic.seek(next);
    Instant heard = Instant.now();
    while ((follow || !topic.hasReached(end)) && !done()) {
      ConsumerRecord<byte[], byte[]> record = topic.next(POLL);
      if (record != null && (follow || record.offset() < end)) {
        show(record, values, record.offset() >= from);
        next = record.offset() + 1;
        heard = Instant.now();
      } else if (!follow && heard.plus(SILENCE).isBefore(Instant.now())) {
        throw new Failure(Kind.ERROR, "Kafka stopped answering at offset %d.", next);
      }
    }
  }

  private boolean done() {
    return shown >= limit || terminal.closed();
  }

  private void show(ConsumerRecord<byte[], byte[]> record, RecordValues values, boolean inRange) {
    List<Entry> entries;
    try {
      Instant written = Instant.ofEpochMilli(record.timestamp());
      Map<?, ?> value = values.read(record.value());
      entries = formatter.read(record.offset(), written, value, all && inRange);
    } catch (IllegalArgumentException e) {
      if (inRange) {
        terminal
            .err()
            .println(
                Text.line(
                    "Offset %d is no Lockstep record: %s."
                        .formatted(record.offset(), e.getMessage())));
      }
      return;
    }
    for (Entry entry : entries) {
      if (inRange && wanted(entry) && shown++ < limit) {
        if (options.json()) {
          terminal.json(entry);
        } else {
          terminal.out().println(entry.line(full));
        }
      }
    }
  }

  private boolean wanted(Entry entry) {
    // A resume record is shown by default, since transactions may be repeated after it.
    return (all || entry.transactional() || entry.op().equals("resume"))
        && (since == null || !entry.time().isBefore(since))
        && (tables.isEmpty() || tables.stream().anyMatch(entry.concerns()));
  }
}
