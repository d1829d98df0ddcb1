package dev.lockstep.admin.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.admin.sync.Survey.Held;
import dev.lockstep.admin.sync.Survey.Reading;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.sequence.SequencerState;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases.Owner;
import dev.lockstep.common.state.StoredSink;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractThrowableAssert;

/** Servers and a worker as plain data, and the options that are planned against them. */
abstract class PlannerFixture {
  static final String UUID = "11111111-1111-1111-1111-111111111111";
  static final String OTHER_UUID = "22222222-2222-2222-2222-222222222222";
  static final String TOPIC = "lockstep.sync";
  static final TableId USERS = new TableId("shop", "users");
  static final Health RUNNING = new Health("RUNNING", "RUNNING", null);
  static final Health STOPPED = new Health("STOPPED", "NONE", null);

  /** What a target's server holds. */
  static final class Host {
    String uuid;
    String sink;
    String position = UUID + ":1-5";
    TableFilter scope = new TableFilter(List.of("shop"), List.of(), List.of());
    String selection = "[{\"databases\":[],\"include\":[],\"exclude\":[]},{}]";
    String shape;
    String topic = TOPIC;
    String topicId = "id";
    long sourceTime = 1;
    Map<String, String> safeguards = Map.of();
    boolean movedTo;
    boolean forgotten;
    boolean released;
    boolean rescue;
    boolean live;
    boolean filled;
    boolean down;

    List<Held> sinks() {
      if (sink == null) {
        return List.of();
      }
      Position at = Position.parse(position);
      String from = position.substring(0, UUID.length());
      SequencerState gate = new SequencerState("s", from, at, scope, 0, List.of(), null);
      Checkpoint checkpoint =
          new Checkpoint(
              topic,
              topicId,
              50,
              sourceTime,
              gate,
              scope,
              selection,
              true,
              null,
              rescue,
              shape,
              null,
              null,
              null,
              safeguards);
      StoredSink stored =
          new StoredSink(new SinkIdentity("_lockstep", sink), topic, 50, from, at, false, released);
      return List.of(new Held(stored, checkpoint, live, Set.of(USERS), movedTo));
    }

    Reading<Survey.Target> read(Server server) {
      if (down) {
        return new Reading<>(server, null, "Connection refused", true);
      }
      return Reading.of(
          server,
          new Survey.Target(
              uuid,
              NameCase.KEPT,
              sink != null || forgotten ? List.of("_lockstep") : List.of(),
              sinks(),
              sinks().stream()
                  .filter(held -> !released)
                  .map(held -> new Owner(USERS, held.stored().identity()))
                  .toList(),
              filled ? Set.of(USERS) : Set.of(),
              Map.of(USERS, List.of("id"))));
    }

    Reading<Survey.Source> readAsSource(Server server, Map<TableId, List<String>> columns) {
      if (down) {
        return new Reading<>(server, null, "Connection refused", true);
      }
      SourceMark mark =
          new SourceMark(
              uuid,
              (GtidSet) Position.parse(uuid + ":1-9"),
              (FilePosition) Position.parse("binlog.000001:4"));
      return Reading.of(server, new Survey.Source(mark, List.of(USERS), columns, sinks()));
    }
  }

  final Map<String, Host> hosts = new HashMap<>();
  final Map<String, String> settings = new HashMap<>();
  final List<String> reset = new ArrayList<>();
  final Map<String, Map<String, String>> connectors = new HashMap<>();
  final Map<String, Health> health = new HashMap<>();
  Server source = server("db1");
  Secrets secrets = Secrets.ON_CLUSTER;
  Map<TableId, List<String>> columns = Map.of();
  boolean adopt;
  List<String> databases = List.of("shop");
  Deployment.Origin origin;
  TopicExtent extent;

  static Server server(String host) {
    return new Server(
        Map.of(
            "database.hostname",
            host,
            "database.user",
            "user",
            "database.password",
            "secret-of-" + host));
  }

  Host host(String name) {
    Host host = hosts.computeIfAbsent(name, unseen -> new Host());
    if (host.uuid == null) {
      host.uuid =
          name.equals("db1")
              ? UUID
              : java.util.UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
    }
    return host;
  }

  Host host(Server server) {
    return host(server.settings().get("database.hostname"));
  }

  Server target(String host) {
    return server(host);
  }

  SyncPlan plan(String... targets) {
    List<Server> servers = Stream.of(targets).map(this::target).toList();
    SyncOptions options = new SyncOptions(source, databases, servers, settings, adopt, reset);
    Configs configs = Configs.typed(options, Map.of(), secrets);
    Facts.Connectors worker =
        () -> Deployment.of(configs.topic(), connectors, health).with(origin, extent);
    try {
      return new Planner(Facts.gather(configs, this::survey, worker)).plan();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private Survey survey(Configs configs) {
    Server from = configs.options().source();
    return new Survey(
        host(from).readAsSource(from, columns),
        configs.options().targets().stream().map(to -> host(to).read(to)).toList());
  }

  /** Leaves the worker and the targets as they are once the plan has run for a while. */
  void run(String... targets) {
    SyncPlan plan = plan(targets);
    for (SyncPlan.Wanted wanted : plan.running()) {
      connectors.put(wanted.name(), wanted.config());
      health.put(wanted.name(), RUNNING);
    }
    plan.stopped.forEach(name -> health.put(name, STOPPED));
    plan.sinks.forEach(sink -> host(sink.server()).sink = sink.name());
    origin = new Deployment.Origin(UUID, Position.parse(UUID + ":1-5"));
    extent = new TopicExtent("id", 0, 100);
  }

  void loseTheDirectory() {
    connectors.clear();
    health.clear();
    origin = null;
    extent = null;
  }

  List<String> steps(String... targets) {
    SyncPlan plan = plan(targets);
    return Stream.concat(
            plan.running().stream().map(it -> it.name() + " " + it.change() + " " + it.start()),
            plan.stopped.stream().map(name -> name + " stops"))
        .toList();
  }

  AbstractThrowableAssert<?, ?> refusal(String... targets) {
    return assertThatThrownBy(() -> plan(targets));
  }
}
