package dev.lockstep.admin.status;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.follow.Standby;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.admin.topic.ReportedWaits;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.stream.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes {@link Report}s from Connect and the targets. One target that cannot be read does not hide
 * the others. Between reports it keeps its connections.
 */
public final class StatusMonitor implements AutoCloseable {
  /** The most lag that an idle source explains. */
  private static final Duration IDLE_LAG = Duration.ofSeconds(4);

  private static final Duration BRIEF_WAITS_EVERY = Duration.ofSeconds(10);

  /** What was found on a connector's target. Only a sink has a target. */
  private record Reading(
      @Nullable SinkSnapshot snapshot,
      Report.@Nullable Target target,
      @Nullable String error,
      List<Failure> problems,
      List<String> advice,
      Set<Kind> troubles) {
    static final Reading NONE = new Reading(null, null, null, List.of(), List.of(), Set.of());

    boolean isReleased() {
      return snapshot != null && snapshot.released();
    }

    boolean isCurrent() {
      return target != null && target.lagMs() != null && target.lagMs() < IDLE_LAG.toMillis();
    }

    /** A delayed sink stays current for as long as its delay, whatever becomes of its source. */
    boolean showsThatItsSourceWorks() {
      return target != null && isCurrent() && target.delayMs() == 0;
    }
  }

  private final Cluster cluster;
  private final @Nullable LagLimit lagLimit;
  private final boolean brief;
  private final Map<Connector, Kept<Optional<Wait>>> waits = new HashMap<>();
  private final Map<Connector, Kept<LagReference>> references = new HashMap<>();
  private final Map<Connector, StateReader> readers = new HashMap<>();
  private final TargetReports targets;
  private Set<String> finishedTopics = Set.of();

  /** A lag above {@code maxLag}, or an unknown one, is reported as a problem. */
  public StatusMonitor(Cluster cluster, @Nullable Duration maxLag) {
    this(cluster, maxLag, false);
  }

  /**
   * A monitor for a progress display. Its reports have no table's size, no rescue and no lag
   * reference, and it asks Kafka about waits only now and then.
   */
  public static StatusMonitor brief(Cluster cluster) {
    return new StatusMonitor(cluster, null, true);
  }

  private StatusMonitor(Cluster cluster, @Nullable Duration maxLag, boolean brief) {
    if (maxLag != null) {
      cluster.requireSink();
    }

    this.cluster = cluster;
    this.brief = brief;
    this.targets = new TargetReports(brief);
    this.lagLimit = maxLag == null ? null : new LagLimit(maxLag);
  }

  public Report take() throws InterruptedException {
    Function<Connector, Health> health = cluster.health();
    // A replica's lag must be current, so only a failure to read it is kept.
    references.values().removeIf(kept -> kept.isOld() || kept.answer().error() == null);
    Map<Connector, Reading> readings = new HashMap<>();
    finishedTopics = brief ? Set.of() : finishedTopics();
    for (Connector connector : cluster.connectors()) {
      boolean hasTarget = connector.role() == Role.SINK && !awaitsRejoin(connector);
      readings.put(connector, hasTarget ? read(connector) : Reading.NONE);
    }
    List<Report.Entry> entries =
        cluster.connectors().stream()
            .map(each -> entry(each, health.apply(each), readings))
            .toList();
    return new Report(Instant.ofEpochMilli(System.currentTimeMillis()), entries);
  }

  private Set<String> finishedTopics() throws InterruptedException {
    ConnectApi api = cluster.api().orElse(null);
    Map<String, Map<String, String>> configs = api == null ? Map.of() : api.configs();
    return cluster.topics().stream()
        .filter(topic -> Standby.successorOf(topic, configs).isPresent())
        .collect(Collectors.toSet());
  }

  private static boolean awaitsRejoin(Connector connector) {
    return Standby.awaitsRejoin(connector.storedConfig());
  }

  private Reading read(Connector sink) throws InterruptedException {
    Set<Kind> troubles = EnumSet.noneOf(Kind.class);
    try {
      StateReader reader = readers.computeIfAbsent(sink, StateReader::new);
      SinkSnapshot snapshot = reader.read();
      if (snapshot.count(TableStatus::diverged) > 0) {
        troubles.add(Kind.DIVERGED);
      }
      LagReference reference =
          brief || finishedTopics.contains(sink.topic())
              ? null
              : cluster.sourceOf(sink).map(this::reference).orElse(null);
      // A sink that is still starting has no tables yet, and that is no problem.
      List<Failure> problems =
          brief && (!snapshot.listed() || snapshot.released())
              ? List.of()
              : problems(reader, snapshot, reference);
      List<String> advice =
          brief || snapshot.released()
              ? List.of()
              : reader.ask(target -> Advice.keptObjects(target, snapshot));
      return new Reading(
          snapshot, targets.of(reader, snapshot, reference), null, problems, advice, troubles);
    } catch (Refusal e) {
      troubles.add(Failure.of(e).kind());
      return new Reading(null, null, e.getMessage(), List.of(), List.of(), troubles);
    }
  }

  private Report.Entry entry(Connector connector, Health health, Map<Connector, Reading> readings) {
    Reading reading = requireNonNull(readings.get(connector));
    List<Failure> problems = new ArrayList<>(reading.problems());
    List<String> advice = new ArrayList<>(reading.advice());
    Set<Kind> troubles = new HashSet<>(reading.troubles());
    Wait outage = health.taskless() ? null : outage(connector, readings).orElse(null);
    boolean finished = finishedTopics.contains(connector.topic());
    if (connector.role() == Role.SOURCE && !finished) {
      lostPrimary(connector, outage, readings).ifPresent(advice::add);
    } else if (connector.role() != Role.SOURCE && finished && !reading.isReleased()) {
      problems.add(Advice.finishedTopic(connector));
    }
    if (awaitsRejoin(connector)) {
      advice.add(Advice.awaitsRejoin(connector));
    } else if (health.obstacle(connector).isPresent() || health.taskless()) {
      troubles.add(Kind.NOT_RUNNING);
    }
    problems.forEach(problem -> troubles.add(problem.kind()));
    return new Report.Entry(
        connector.name(),
        connector.role().toString(),
        connector.topic(),
        health.state(),
        health.taskState(),
        health.failure(),
        reading.error(),
        outage,
        problems.stream().map(Failure::getMessage).toList(),
        advice,
        reading.target(),
        troubles);
  }

  /**
   * A current target shows that its sink and its source are working, so Kafka need not be asked.
   */
  private Optional<Wait> outage(Connector connector, Map<Connector, Reading> readings) {
    Connector reader = cluster.sourceOf(connector).orElse(connector).withoutPrompts();
    return switch (connector.role()) {
      case SOURCE ->
          ofTopic(connector, readings).anyMatch(Reading::showsThatItsSourceWorks)
              ? Optional.empty()
              : paced(connector, () -> ReportedWaits.ofSource(reader));
      case SINK ->
          requireNonNull(readings.get(connector)).isCurrent()
              ? Optional.empty()
              : paced(connector, () -> ReportedWaits.ofSink(connector, reader));
      case PUBLISHER -> Optional.empty();
    };
  }

  private static Stream<Reading> ofTopic(Connector source, Map<Connector, Reading> readings) {
    return readings.entrySet().stream()
        .filter(each -> each.getKey().topic().equals(source.topic()))
        .map(Map.Entry::getValue);
  }

  /** A server that does not answer here may only have another address from here. */
  private Optional<String> lostPrimary(
      Connector source, @Nullable Wait outage, Map<Connector, Reading> readings) {
    List<SinkSnapshot> sinks =
        ofTopic(source, readings).flatMap(each -> Stream.ofNullable(each.snapshot())).toList();
    if (brief
        || sinks.isEmpty()
        || ofTopic(source, readings).anyMatch(Reading::showsThatItsSourceWorks)) {
      return Optional.empty();
    }
    LagReference server = reference(source);
    return server.silent() || (server.error() != null && outage != null)
        ? Advice.lostPrimary(sinks)
        : Optional.empty();
  }

  private Optional<Wait> paced(Connector connector, Supplier<Optional<Wait>> ask) {
    Kept<Optional<Wait>> kept =
        waits.computeIfAbsent(connector, unasked -> new Kept<>(Optional.empty(), Instant.now()));
    if (!brief || Instant.now().isAfter(kept.time().plus(BRIEF_WAITS_EVERY))) {
      kept = new Kept<>(ask.get(), Instant.now());
      waits.put(connector, kept);
    }
    return kept.answer();
  }

  /** Sources often share a server, and each attempt to reach a frozen one takes seconds. */
  private LagReference reference(Connector source) {
    return references.entrySet().stream()
        .filter(each -> each.getKey().namesServerOf(source) && each.getValue().answer().silent())
        .map(Map.Entry::getValue)
        .findAny()
        .orElseGet(
            () ->
                references.computeIfAbsent(
                    source,
                    unread -> new Kept<>(LagReference.of(source.withoutPrompts()), Instant.now())))
        .answer();
  }

  private List<Failure> problems(
      StateReader reader, SinkSnapshot snapshot, @Nullable LagReference reference)
      throws InterruptedException {
    List<Failure> problems = new ArrayList<>();
    if (!brief && snapshot.position() != null) {
      reader.ask(target -> Advice.unfinishedMove(target, reader.sink())).ifPresent(problems::add);
    }
    if (problems.isEmpty() && snapshot.replicated().isEmpty()) {
      problems.add(NoTables.explain(snapshot));
    }
    if (lagLimit != null) {
      lagLimit
          .breach(snapshot.lag().orElse(null), reference)
          .ifPresent(breach -> problems.add(new Failure(Kind.LAGGING, "%s", breach)));
    }
    return problems;
  }

  @Override
  public void close() {
    readers.values().forEach(StateReader::close);
  }
}
