package dev.lockstep.sync.disk;

import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.common.kafka.PartitionReader;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.task.TaskThreads;
import dev.lockstep.common.wire.RecordValues;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks at the disk and the readers again and again, and carries out the {@link DiskPlan}. The
 * broker and the worker must have the {@link DiskBudget}'s settings.
 */
public final class DiskKeeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DiskKeeper.class);

  private static final Duration MIN_PAUSE = Duration.ofMillis(200);
  private static final Duration MAX_PAUSE = Duration.ofSeconds(1);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** Any large copy is held back for moments, which is not worth a word. */
  private static final Duration NOTABLE_HOLD = Duration.ofSeconds(5);

  /** A request is acted on at once, or else repeated. */
  private static final Duration REQUEST_LIFE = Duration.ofMinutes(10);

  private final DiskBudget budget;
  private final Path logDirectory;
  private final Map<String, Object> clientConfig;
  private final Consumer<String> notices;
  private final Admin admin;
  private final Readers readers;
  private final TaskThreads threads = new TaskThreads("lockstep-disk");
  private final Set<String> said = new HashSet<>();

  private volatile UnaryOperator<String> awaitedByTopic = topic -> "a first look at the disk";

  private DiskKeeper(
      DiskBudget budget,
      Path logDirectory,
      Map<String, Object> clientConfig,
      ConnectApi connect,
      Consumer<String> notices) {
    this.budget = budget;
    this.logDirectory = logDirectory;
    this.clientConfig = new HashMap<>(clientConfig);
    this.clientConfig.put(AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, (int) TIMEOUT.toMillis());
    this.clientConfig.put(
        AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, (int) TIMEOUT.toMillis());
    this.notices = notices;
    this.admin = Admin.create(this.clientConfig);
    this.readers = new Readers(connect, admin);
  }

  /**
   * Lets the worker's sources begin to write. A sink that is stopped from now on may lose its
   * backlog.
   *
   * @param logDirectory the broker's
   * @param notices is told, once for each, what had to be dropped for lack of room
   */
  public static DiskKeeper start(
      DiskBudget budget,
      Path logDirectory,
      Map<String, Object> clientConfig,
      ConnectApi connect,
      Consumer<String> notices) {
    DiskKeeper keeper = new DiskKeeper(budget, logDirectory, clientConfig, connect, notices);
    keeper.threads.start("streams", keeper::keepStreams);
    keeper.threads.start("requests", keeper::keepRequests);
    return keeper;
  }

  /** What a source has been held back for, if that has lasted for some seconds. */
  public Optional<Wait> waiting() {
    return Allowances.WORKER
        .longestHold()
        .filter(hold -> hold.since().plus(NOTABLE_HOLD).isBefore(Instant.now()))
        .map(hold -> new Wait(awaited(hold.topic()), hold.since().truncatedTo(ChronoUnit.SECONDS)));
  }

  private String awaited(String topic) {
    Throwable failure = threads.failure();
    return failure == null
        ? awaitedByTopic.apply(topic)
        : "a restart of this command, which no longer trims its streams (" + failure + ")";
  }

  private void keepStreams() throws InterruptedException {
    while (true) {
      try {
        look();
      } catch (IOException | ExecutionException | RuntimeException e) {
        LOG.warn("Could not trim the streams: {}", e.toString());
        awaitedByTopic = topic -> "the streams to be trimmed, which fails (" + e.getMessage() + ")";
      }
      Thread.sleep(MIN_PAUSE.toMillis());
      if (Allowances.WORKER.longestHold().isEmpty() || waiting().isPresent()) {
        Allowances.WORKER.awaitRunningOut(MAX_PAUSE.minus(MIN_PAUSE));
      }
    }
  }

  private void look() throws IOException, ExecutionException, InterruptedException {
    List<StreamLog> streams = StreamLog.allIn(logDirectory);
    long free = Files.getFileStore(logDirectory).getUsableSpace();
    // With one segment each, nothing can be trimmed and no reader is far behind.
    boolean trimmable = streams.stream().anyMatch(stream -> stream.segments().size() > 1);
    DiskPlan plan =
        new DiskPlan(budget, streams, trimmable ? readers.find() : List.of(), free, Instant.now());
    for (Map.Entry<String, Long> trim : plan.trims().entrySet()) {
      trim(trim.getKey(), trim.getValue());
    }
    plan.notices().stream().filter(said::add).forEach(notices);

    awaitedByTopic = plan::awaited;
    Allowances.WORKER.grant(plan::allowance);
  }

  private void keepRequests() throws InterruptedException {
    while (true) {
      try {
        for (StreamLog stream : StreamLog.allIn(logDirectory)) {
          trimRequests(Request.topicFor(stream.topic()), Instant.now().minus(REQUEST_LIFE));
        }
      } catch (IOException | ExecutionException | RuntimeException e) {
        LOG.warn("Could not trim the requests: {}", e.toString());
      }
      Thread.sleep(REQUEST_LIFE.toMillis());
    }
  }

  /** Keeps the source's last note of its doubts however old it is, which no retention could. */
  private void trimRequests(String topic, Instant before)
      throws ExecutionException, InterruptedException {
    try (PartitionReader reader = new PartitionReader(clientConfig, topic)) {
      long recent = reader.offsetAt(before);
      AtomicLong lastDoubts = new AtomicLong(recent);
      reader.readToEnd(
          reader.start(),
          REQUEST_LIFE,
          record -> {
            Request request = RecordValues.request(record.value());
            if (request != null && request.doubts() != null) {
              lastDoubts.set(record.offset());
            }
          });
      trim(topic, Math.min(recent, lastDoubts.get()));
    }
  }

  private void trim(String topic, long before) throws ExecutionException, InterruptedException {
    admin
        .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(before)))
        .all()
        .get();
  }

  @Override
  public void close() {
    threads.close();
    admin.close(Duration.ZERO);
  }
}
