package dev.lockstep.admin.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.sync.Survey.Held;
import dev.lockstep.admin.sync.Survey.Reading;
import dev.lockstep.admin.sync.SyncPlan.Change;
import dev.lockstep.admin.sync.SyncPlan.Start;
import dev.lockstep.admin.sync.SyncPlan.Wanted;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateTable;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.ColumnFilter;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which connectors should run, and does no I/O. It keeps no record of earlier runs: the
 * connectors and the targets are the record, so a run that was killed needs no recovery.
 */
final class Planner {
  private final Configs configs;
  private final SyncOptions options;
  private final Survey survey;
  private final Deployment deployment;
  private final String sourceName;
  private final List<String> names;

  private final List<Wanted> sinks = new ArrayList<>();
  private final Map<String, Server> released = new LinkedHashMap<>();
  private final List<String> notes = new ArrayList<>();
  private final Map<String, Failure> refusals = new LinkedHashMap<>();

  /** Whether a target has rows that are to be compared with the source's, in place of a copy. */
  private boolean reconciles;

  Planner(Configs configs, Survey survey, Deployment deployment) {
    this.configs = configs;
    this.options = configs.options();
    this.survey = survey;
    this.deployment = deployment;
    this.sourceName =
        deployment.source().orElseGet(() -> ConnectorNames.freeSource(deployment::has));
    this.names = new Naming(configs, survey, deployment).names();
  }

  /** Throws one failure with all that stands in the way. */
  SyncPlan plan() {
    // After any of these, the names mean nothing.
    requireDistinctServers();
    requireSameSource();
    requireOwnDeployment();
    throwRefusals();
    SyncPlan plan = draft();
    throwRefusals();
    return plan;
  }

  /** The plan, whatever stands in its way. */
  SyncPlan draft() {
    for (int i = 0; i < names.size(); i++) {
      planTarget(names.get(i), survey.targets().get(i));
    }
    requireKnownNames();
    Wanted source = planSource();
    List<String> stopped = new ArrayList<>(deployment.sinks());
    stopped.removeAll(sinks.stream().map(Wanted::name).toList());
    stopped.stream().filter(name -> !released.containsKey(name)).forEach(this::leaveOut);
    if (sinks.isEmpty() && !deployment.hasOtherReaders()) {
      deployment.source().ifPresent(stopped::add);
    }
    return new SyncPlan(configs, source, sinks, released, stopped, notes);
  }

  private void leaveOut(String name) {
    String address = Configs.address(deployment.config(name));
    deployment
        .wayBack(name)
        .ifPresent(
            back ->
                refuse(
                    "%s (%s) was cut over to, and its way back %s needs its account. Name it with"
                        + " --to as before: it is written no more.",
                    name, address, back));
    note(
        "%s (%s) is left out, so it is stopped, and its tables stay as they are. Name it with --to"
            + " again, and it catches up.",
        name, address);
  }

  private void requireDistinctServers() {
    String clones =
        "If they are two servers that were made from one disk, delete auto.cnf on one and restart"
            + " it.";
    Map<String, Server> byUuid = new HashMap<>();
    Map<String, Server> byName = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      Server server = survey.targets().get(i).server();
      Survey.Target target = survey.targets().get(i).facts();
      Map<String, String> config = configs.stored(names.get(i), server);
      Server twin = byUuid.putIfAbsent(target == null ? server.address() : target.uuid(), server);
      Server namesake = byName.putIfAbsent(names.get(i), server);
      SourceMark mark = sourceMark();
      if (twin != null) {
        refuse("The targets %s and %s are one server. Name it once. %s", twin, server, clones);
      } else if (namesake != null) {
        refuse(
            "The targets %s and %s both hold the state of %s, as when one is a copy of the other."
                + " %s",
            namesake, server, names.get(i), forgetting(Configs.identity(config), "one of them"));
      } else if (target != null
          && mark != null
          && target.uuid().equals(mark.serverUuid())
          && Configs.rename(config).equals(RenameRules.NONE)) {
        refuse(
            "The target %s is the source's own server. Name another server, or another database on"
                + " this one. %s",
            server, clones);
      }
    }
  }

  private void requireSameSource() {
    Deployment.Origin origin = deployment.origin();
    SourceMark mark = sourceMark();
    // On the same server, the source's task tells more exactly what has become of its position.
    if (origin != null
        && mark != null
        && !origin.serverUuid().equals(mark.serverUuid())
        && !mark.holds(origin.position(), origin.serverUuid())
        && !resetsSource()) {
      refuse(
          "This set-up replicates the server %s, last at %s, and %s is another server, which does"
              + " not continue it. Correct --from. To replicate that server as well, give it"
              + " another --dir, or on a cluster another --set topic=NAME. If it replaces the first"
              + " one, add --reset source once.",
          origin.serverUuid(), Configs.address(deployment.config(sourceName)), options.source());
    }
  }

  private void requireOwnDeployment() {
    String apart = "For a set-up of your own, add --set topic=NAME.";
    List<String> running = deployment.sinks().stream().filter(deployment::runs).toList();
    if (!deployment.otherSources().isEmpty()) {
      refuse(
          "The connector %s, which sync did not create, writes to the topic %s. %s",
          deployment.otherSources().get(0), deployment.topic(), apart);
    } else if (!running.isEmpty() && names.stream().noneMatch(deployment.sinks()::contains)) {
      refuse(
          "A sync already runs on the topic %s, to other targets: %s. To change it, name one of"
              + " them too. %s",
          deployment.topic(),
          running.stream()
              .map(name -> name + " at " + Configs.address(deployment.config(name)))
              .collect(Collectors.joining(", ")),
          apart);
    }
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      Server server = survey.targets().get(i).server();
      if (deployment.has(name) && !deployment.sinks().contains(name)) {
        refuse(
            "The target %s holds the state of %s, and the connector of that name does not read the"
                + " topic %s. If it is this target's, name its topic with --set topic=NAME."
                + " Otherwise the target needs another name. %s",
            server,
            name,
            deployment.topic(),
            forgetting(Configs.identity(configs.stored(name, server)), "the target"));
      }
    }
  }

  /** A mistyped name would leave a target without the filter that was meant for it. */
  private void requireKnownNames() {
    Set<String> unknown = new TreeSet<>(configs.named());
    unknown.removeAll(deployment.sinks());
    unknown.removeAll(names);
    unknown.remove(sourceName);
    if (!unknown.isEmpty()) {
      refuse("--set names %s, but the targets are %s.", String.join(" and ", unknown), targets());
    }
    if (!options.reset().stream()
        .allMatch(
            name ->
                names.contains(name)
                    || name.equals(sourceName)
                    || name.equals(ConnectorNames.SOURCE))) {
      refuse("--reset takes source, or a target's name. The targets are %s.", targets());
    }
  }

  private String targets() {
    List<String> all = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      all.add(names.get(i) + " at " + survey.targets().get(i).server());
    }
    return String.join(", ", all);
  }

  private void planTarget(String name, Reading<Survey.Target> reading) {
    Server server = reading.server();
    Map<String, String> config = configs.stored(name, server);
    Survey.Target target = reading.facts();
    Held held =
        Stream.ofNullable(target)
            .flatMap(facts -> facts.sinks().stream())
            .filter(sink -> sink.stored().is(Configs.identity(config)))
            .findAny()
            .orElse(null);
    if (held != null && held.stored().released()) {
      released.put(name, server);
      note("%s (%s) was released, as by a cut-over, so it is written no more.", name, server);
      return;
    }
    requireRestrictions(name, server, Restrictions.in(deployment.config(name)));
    Start start = Start.STORED;
    if (target == null) {
      waitOrRefuse(name, config, reading);
    } else {
      requireFreeTables(server, config, target, held);
      start = held == null ? Start.FRESH : planStart(server, config, target, held);
    }
    sinks.add(wanted(server, config, start));
  }

  /** A server that is down does not keep the others from starting, if it is known already. */
  private void waitOrRefuse(String name, Map<String, String> config, Reading<?> reading) {
    if (reading.passing()
        && config.equals(deployment.config(name))
        && !options.reset().contains(name)) {
      note("%s waits for %s: %s", name, reading.server(), reading.error());
    } else {
      add(Failure.error("Cannot read %s: %s", reading.server(), reading.error()));
    }
  }

  private Start planStart(
      Server server, Map<String, String> config, Survey.Target target, Held held) {
    String name = held.stored().identity().connector();
    Checkpoint checkpoint = held.checkpoint();
    if (checkpoint == null) {
      return Start.STORED;
    }
    TopicExtent extent = deployment.extent();
    boolean sameKafka = extent != null && extent.topicId().equals(checkpoint.topicId());
    if (held.live() && !sameKafka && !deployment.runs(name)) {
      refuse(
          "The target %s is being written by %s of another sync, in another directory or on a"
              + " cluster. Stop that one first; if it has just ended, try again.",
          server, name);
    }
    String stored = Configs.address(deployment.config(name));
    if (deployment.has(name) && !sameKafka && !stored.equalsIgnoreCase(Configs.address(config))) {
      refuse(
          "The target %s holds the state of a %s from another set-up, and this one's %2$s writes to"
              + " %s. The target needs another name. %s",
          server, name, stored, forgetting(held.stored().identity(), "the target"));
    }
    // Then no connector here has the config that the target has run with.
    if (!deployment.has(name) || !sameKafka) {
      requireRememberedRestrictions(name, server, config, checkpoint);
      requireNoLostDoubts(server, config, target, checkpoint);
    }
    if (options.reset().contains(name)) {
      reconciles = true;
      return Start.RESET;
    }
    requireContinuity(name, server, held);
    boolean stopped = checkpoint.rescue() || held.stored().arrived();
    if (checkpoint.isIn(deployment.topic(), extent)) {
      if (stopped
          && !deployment.has(name)
          && Restrictions.STOPS.stream().noneMatch(key -> configs.mentions(name, server, key))) {
        refuse(
            "%s (%s) has run with a stop point, and this command leaves that out. Give it again. To"
                + " lift it, add --set %1$s/stop.before.gtid= with no value.",
            name, server);
      }
      return Start.STORED;
    } else if (stopped || Restrictions.staysBehind(config)) {
      refuse(
          "%s (%s) is kept in the past by a stop point or a delay, and the topic does not lead on"
              + " from there. To keep what it holds, leave it out. To bring it to the source's"
              + " present state, add --reset %1$s once.",
          name, server);
    }
    reconciles = true;
    note(
        "%s (%s) goes on from the rows that it holds, since %s. They are compared with the"
            + " source's, and only those that differ are fetched.",
        name,
        server,
        sameKafka ? "the topic no longer has its next record" : "it has followed another topic");
    return Start.REJOIN;
  }

  /** A sink that is moved forgets its position, so it could not notice this by itself. */
  private void requireContinuity(String name, Server server, Held held) {
    SourceMark mark = sourceMark();
    Position applied = held.stored().position();
    if (mark != null && applied != null && !mark.holds(applied, held.stored().serverUuid())) {
      refuse(
          "The target %1$s has transactions that the source %2$s lacks, and may hold the only copy"
              + " of their rows. It has applied %3$s of the server %4$s. Check --from. To keep the"
              + " target as it is, leave it out. To make it equal to this source, add --reset %5$s"
              + " once: the rows that it loses are saved in displaced_rows.",
          server, options.source(), applied, held.stored().serverUuid(), name);
    }
  }

  private void requireFreeTables(
      Server server, Map<String, String> config, Survey.Target target, @Nullable Held held) {
    Survey.Source source = survey.source().facts();
    Set<TableId> wanted =
        Stream.ofNullable(source)
            .flatMap(facts -> facts.tables().stream())
            .filter(Configs.tables(config)::matches)
            .map(Configs.rename(config).on(target.names())::apply)
            .collect(Collectors.toCollection(TreeSet::new));
    Map<SinkIdentity, Set<TableId>> owned = new LinkedHashMap<>();
    target.owners().stream()
        .filter(
            owner -> wanted.contains(owner.table()) && !owner.sink().is(Configs.identity(config)))
        .forEach(
            owner ->
                owned.computeIfAbsent(owner.sink(), sink -> new TreeSet<>()).add(owner.table()));
    owned.forEach(
        (sink, tables) ->
            refuse(
                "On the target %s, the sink %s of another stream owns %s. Check --from and --to. If"
                    + " that sink is gone for good, take its tables over. %s",
                server, sink.connector(), some(tables), forgetting(sink, "the target")));
    wanted.retainAll(target.filled());
    wanted.removeAll(held == null ? Set.of() : held.tables());
    if (Configs.is(config, Configs.EXISTING_TABLES, Configs.ADOPT)) {
      reconciles |= !wanted.isEmpty();
    } else if (!wanted.isEmpty() && !Configs.is(config, Settings.FORCE, "true")) {
      refuse(
          "The target %s already has rows in %s. Check that it is the right server. If they are a"
              + " copy of the source's, add --adopt: the rows that differ are then replaced, and"
              + " saved in displaced_rows.",
          server, some(wanted));
    }
  }

  private Wanted planSource() {
    Map<String, String> config = configs.stored(sourceName, options.source());
    Map<String, String> before = deployment.config(sourceName);
    boolean resets = resetsSource();
    // The key stays once it is set, since to take it away would restart the source for nothing.
    if (reconciles || resets || Configs.is(before, Configs.FIRST_COPY, Configs.ON_REQUEST)) {
      config.putIfAbsent(Configs.FIRST_COPY, Configs.ON_REQUEST);
    }
    if (sinks.isEmpty()) {
      return new Wanted(options.source(), config, Change.NONE, Start.STORED, false);
    }
    requireRestrictions(sourceName, options.source(), Restrictions.in(before));
    requireDatabases(Configs.list(before, Configs.DATABASES));
    if (survey.source().facts() == null) {
      // Only the source can show that a target may join.
      boolean known = !resets && sinks.stream().allMatch(sink -> sink.start() == Start.STORED);
      waitOrRefuse(sourceName, known ? config : Map.of("name", sourceName), survey.source());
    }
    Set<String> dropped = new LinkedHashSet<>(Configs.list(before, Configs.DATABASES));
    dropped.removeAll(Configs.list(config, Configs.DATABASES));
    if (!dropped.isEmpty() && !Configs.list(config, Configs.DATABASES).contains("*")) {
      note(
          "--from no longer names %s. Tables that are no longer replicated stay on the targets as"
              + " they are.",
          String.join(", ", dropped));
    }
    Start start = before.isEmpty() ? Start.FRESH : Start.STORED;
    return wanted(options.source(), config, resets ? Start.RESET : start);
  }

  private Wanted wanted(Server server, Map<String, String> config, Start start) {
    String name = config.getOrDefault("name", "");
    Map<String, String> before = deployment.config(name);
    boolean paused = deployment.isPaused(name) && start != Start.RESET;
    if (paused) {
      note("%s was paused, and stays so until it is resumed through Connect's REST API.", name);
    }
    if (before.equals(config)) {
      boolean restarts =
          deployment.hasFailed(name) || start == Start.REJOIN || start == Start.RESET;
      return new Wanted(server, config, restarts ? Change.RESTART : Change.NONE, start, paused);
    } else if (!before.isEmpty()) {
      Set<String> changed = new TreeSet<>(before.keySet());
      changed.addAll(config.keySet());
      changed.removeIf(key -> Objects.equals(before.get(key), config.get(key)));
      note("%s changes in %s.", name, String.join(", ", changed));
    }
    return new Wanted(server, config, Change.CONFIGURE, start, paused);
  }

  /** Without the connectors, the target's checkpoint tells what was withheld from it. */
  private void requireRememberedRestrictions(
      String name, Server server, Map<String, String> config, Checkpoint checkpoint) {
    requireRestrictions(sourceName, options.source(), Restrictions.ofSource(checkpoint));
    requireDatabases(Restrictions.databases(checkpoint));
    requireRestrictions(name, server, Restrictions.ofSink(checkpoint));
    if (Restrictions.changesShape(checkpoint, config)
        && !Restrictions.SHAPE.stream().allMatch(key -> configs.mentions(name, server, key))) {
      refuse(
          "%s (%s) has taken only some columns or rows, and this command chooses others. Give its"
              + " %s as before. To change them, give all three, each as --set %1$s/KEY=VALUE, with"
              + " no value for none.",
          name, server, String.join(", ", Restrictions.SHAPE));
    }
  }

  private void requireNoLostDoubts(
      Server server, Map<String, String> config, Survey.Target target, Checkpoint checkpoint) {
    Survey.Source source = survey.source().facts();
    ColumnFilter before = Restrictions.columns(Restrictions.ofSource(checkpoint));
    if (source == null || before.isEmpty()) {
      return;
    }
    Map<TableId, List<String>> taken = new TreeMap<>(source.columns());
    taken.keySet().removeIf(Predicate.not(Configs.tables(config)::matches));
    RenameRules rename = Configs.rename(config).on(target.names());
    ColumnFilter onSource = Restrictions.columns(configs.stored(sourceName, options.source()));
    List<String> doubtful =
        Restrictions.doubtful(
            taken,
            List.of(before, onSource, Restrictions.columns(config)),
            table -> target.columns().get(rename.apply(table)));
    if (!doubtful.isEmpty()) {
      refuse(
          "The target %s lacks %s, which may hold withheld values under another name. The source"
              + " that knew is gone. To withhold such a column, add it to column.exclude.list. To"
              + " take it, spell it out in column.include.list, beside a pattern for its table's"
              + " other columns.",
          server, String.join(", ", doubtful));
    }
  }

  private void requireRestrictions(String name, Server server, Map<String, String> before) {
    before.forEach(
        (key, value) -> {
          if (!configs.mentions(name, server, key)) {
            refuse(
                "%1$s has run with %2$s, and this command leaves that out. To keep it, add --set"
                    + " '%1$s/%2$s=%3$s'. To lift it, add --set %1$s/%2$s= with no value.",
                name, key, value.replace("'", "'\\''"));
          }
        });
  }

  /** A URL without a database takes all, which is also what an unset shell variable gives. */
  private void requireDatabases(List<String> before) {
    if (options.databases().isEmpty() && !before.isEmpty() && !before.contains("*")) {
      refuse(
          "The source has run with the databases %s, and --from names none. Name them again, or end"
              + " the URL with /* to take all.",
          String.join(",", before));
    }
  }

  private boolean resetsSource() {
    return options.reset().contains(sourceName) || options.reset().contains(ConnectorNames.SOURCE);
  }

  private @Nullable SourceMark sourceMark() {
    Survey.Source source = survey.source().facts();
    return source == null ? null : source.mark();
  }

  private static String forgetting(SinkIdentity sink, String where) {
    String ofSink = " WHERE connector = '%s';".formatted(sink.connector().replace("'", "''"));
    return "Run this on %s, which keeps every table and saved row, and add --adopt: DELETE FROM %s%s DELETE FROM %s%s"
        .formatted(
            where, StateTable.STATUS.of(sink), ofSink, StateTable.CHECKPOINT.of(sink), ofSink);
  }

  private static String some(Collection<TableId> tables) {
    TableId first = tables.iterator().next();
    return tables.size() == 1
        ? first.toString()
        : first + " and " + Words.count(tables.size() - 1, "more table");
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
  private void note(String format, Object... values) {
    notes.add(format.formatted(values));
  }

  private void refuse(String format, Object... values) {
    add(Failure.invalid(format, values));
  }

  /** Several targets can remember the same setting of the source. */
  private void add(Failure refusal) {
    refusals.putIfAbsent(refusal.getMessage(), refusal);
  }

  private void throwRefusals() {
    if (!refusals.isEmpty()) {
      Failure.Kind kind =
          refusals.values().stream().map(Failure::kind).max(Enum::compareTo).orElseThrow();
      throw new Failure(kind, "%s", String.join("\n", refusals.keySet()));
    }
  }
}
