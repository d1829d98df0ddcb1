package dev.lockstep.cli.status;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.state.EtaEstimator;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.RowCount;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.admin.state.TableState;
import dev.lockstep.admin.topic.ReportedOutages;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.stream.Wait;
import dev.lockstep.common.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Collects a {@link Report} from Connect and the targets. One target that cannot be read does not
 * hide the others.
 */
final class StatusCollector implements AutoCloseable {
  private static final List<Exit> WORST_FIRST =
      List.of(Exit.NOT_RUNNING, Exit.DIVERGED, Exit.USAGE, Exit.ERROR, Exit.LAGGING);

  /** The most lag that an idle source explains. */
  private static final Duration IDLE_LAG = Duration.ofSeconds(4);

  private record Subject(Connector sink, @Nullable TableId table) {}

  /**
   * A failed read is cached for a minute, so that {@code --watch} does not retry an unreachable
   * source for each report.
   */
  private record CachedReference(LagReference reference, Instant time) {
    boolean expired() {
      return reference.error() == null || Instant.now().isAfter(time.plusSeconds(60));
    }
  }

  private final Cluster cluster;
  private final @Nullable LagLimit lagLimit;
  private final Map<Connector, CachedReference> references = new HashMap<>();
  private final Map<Connector, StateReader> readers = new HashMap<>();
  private final Map<Subject, EtaEstimator> etas = new HashMap<>();
  private final TopicExtents topics = new TopicExtents();

  StatusCollector(Cluster cluster, @Nullable LagLimit lagLimit) {
    this.cluster = cluster;
    this.lagLimit = lagLimit;
  }

  Report take() throws InterruptedException {
    Function<Connector, Health> states = cluster.health();
    references.values().removeIf(CachedReference::expired);
    Set<Exit> troubles = new HashSet<>();
    List<Report.Entry> entries = new ArrayList<>();
    for (Connector connector : cluster.connectors()) {
      Health health = states.apply(connector);
      if (health.failure() != null || health.halted() || health.taskless()) {
        troubles.add(Exit.NOT_RUNNING);
      }
      Report.Target target = null;
      String error = null;
      List<Failure> problems = List.of();
      if (connector.role() == Role.SINK) {
        try {
          StateReader reader = readers.computeIfAbsent(connector, StateReader::new);
          SinkSnapshot snapshot = reader.read();
          LagReference reference = cluster.sourceOf(connector).map(this::reference).orElse(null);
          troubles.add(snapshot.count(TableState::diverged) > 0 ? Exit.DIVERGED : Exit.OK);
          target = target(reader, snapshot, reference);
          problems = problems(connector, snapshot, reference);
          problems.forEach(problem -> troubles.add(Exit.of(problem.kind())));
        } catch (Refusal e) {
          troubles.add(Exit.of(Failure.of(e).kind()));
          error = e.getMessage();
        }
      }
      entries.add(
          new Report.Entry(
              connector.name(),
              connector.role().toString(),
              connector.topic(),
              health.state(),
              health.taskState(),
              health.failure(),
              error,
              null,
              problems.stream().map(Failure::getMessage).toList(),
              target));
    }
    Exit exit = WORST_FIRST.stream().filter(troubles::contains).findFirst().orElse(Exit.OK);
    return new Report(
        Instant.ofEpochMilli(System.currentTimeMillis()), withOutages(entries), exit.code());
  }

  /** Kafka is asked only about a topic whose sinks do not all show that its tasks are working. */
  private List<Report.Entry> withOutages(List<Report.Entry> entries) {
    List<Report.Entry> result = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      Report.Entry entry = entries.get(i);
      Connector connector = cluster.connectors().get(i);
      boolean isSource = connector.role() == Role.SOURCE;
      boolean working =
          entries.stream()
              .filter(other -> isSource ? other.topic().equals(entry.topic()) : other.equals(entry))
              .anyMatch(StatusCollector::isCurrent);
      if (working
          || connector.role() == Role.PUBLISHER
          || !List.of("RUNNING", "UNKNOWN").contains(entry.taskState())) {
        result.add(entry);
      } else {
        Connector reader = cluster.sourceOf(connector).orElse(connector).withoutPrompts();
        result.add(
            entry.waitingFor(
                (isSource
                        ? ReportedOutages.ofSource(reader)
                        : ReportedOutages.ofSink(connector, reader))
                    .orElse(null)));
      }
    }
    return result;
  }

  private static boolean isCurrent(Report.Entry entry) {
    Long lag = entry.target() == null ? null : entry.target().lagMs();
    return lag != null && lag < IDLE_LAG.toMillis();
  }

  private LagReference reference(Connector source) {
    return references
        .computeIfAbsent(
            source,
            unread -> new CachedReference(LagReference.of(source.withoutPrompts()), Instant.now()))
        .reference();
  }

  private List<Failure> problems(
      Connector sink, SinkSnapshot snapshot, @Nullable LagReference reference)
      throws InterruptedException {
    List<Failure> problems = new ArrayList<>();
    if (snapshot.replicated().isEmpty()) {
      problems.add(NoTables.explain(sink, snapshot));
    }
    if (lagLimit != null) {
      lagLimit
          .breach(snapshot.lag().orElse(null), reference)
          .ifPresent(breach -> problems.add(new Failure(Kind.LAGGING, "%s", breach)));
    }
    return problems;
  }

  private Report.Target target(
      StateReader reader, SinkSnapshot snapshot, @Nullable LagReference reference)
      throws InterruptedException {
    Connector sink = reader.sink();
    Wait waiting = reader.waiting().orElse(null);
    Map<TableId, RowCount> rows = reader.rows(snapshot);
    return new Report.Target(
        sink.endpoint().address(),
        snapshot.offset(),
        Objects.toString(snapshot.position(), null),
        snapshot.lag().map(Duration::toMillis).orElse(null),
        snapshot.delay().toMillis(),
        reference,
        waiting,
        snapshot.oldestProof().map(Duration::toMillis).orElse(null),
        snapshot.count(table -> !table.verified()),
        sink.hasStopPoint()
            ? new Report.StopPoint(sink.stopPoint(), snapshot.arrival() != null)
            : null,
        snapshot.arrival(),
        rescue(sink, snapshot),
        snapshot.rowsCopied(),
        snapshot.rowsLeft(),
        left(new Subject(sink, null), snapshot, snapshot.rowsCopied(), snapshot.rowsLeft()),
        snapshot.tables().stream()
            .map(table -> table(sink, snapshot, table, rows.get(table.target())))
            .toList());
  }

  /** Null for a sink that has no tables, or whose first copy is under way. */
  private @Nullable Rescue rescue(Connector sink, SinkSnapshot snapshot)
      throws InterruptedException {
    if (snapshot.replicated().isEmpty()
        || (snapshot.wholeCopy() == null && snapshot.count(TableState::copying) > 0)) {
      return null;
    }
    return Rescue.of(
        snapshot.wholeCopy(),
        snapshot.topicId(),
        snapshot.wholeCopy() == null ? null : topics.of(sink));
  }

  private Report.Table table(
      Connector sink, SinkSnapshot snapshot, TableState table, @Nullable RowCount size) {
    return new Report.Table(
        table.target().database(),
        table.target().name(),
        table.state(),
        table.replicated(),
        table.replicated() ? size : null,
        table.rowsCopied(),
        table.rowsLeft(),
        left(new Subject(sink, table.target()), snapshot, table.rowsCopied(), table.rowsLeft()),
        table.rowsVerified(),
        table.lastVerified(),
        table.mismatches(),
        table.repairs(),
        table.reason());
  }

  private @Nullable Long left(Subject subject, SinkSnapshot snapshot, long copied, long left) {
    return etas.computeIfAbsent(subject, unseen -> new EtaEstimator())
        .left(snapshot.readAt(), copied, left)
        .map(Duration::toMillis)
        .orElse(null);
  }

  @Override
  public void close() {
    readers.values().forEach(StateReader::close);
  }
}
