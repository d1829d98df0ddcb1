package dev.lockstep.admin.follow;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.follow.Succession.Feed;
import dev.lockstep.admin.follow.Succession.Successor;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.kafka.KafkaAccess;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Decides on a {@link Succession}. */
final class SuccessionPlanner {
  private final Cluster cluster;
  private final Migration migration;
  private final @Nullable AdminSession old;
  private final AdminSession next;
  private final WayBack wayBack;
  private final Set<String> connectors = new HashSet<>();
  private final Set<String> topics = new HashSet<>();

  /** {@code cluster} must have every connector. */
  SuccessionPlanner(
      Cluster cluster,
      Migration migration,
      @Nullable AdminSession old,
      AdminSession next,
      WayBack wayBack) {
    this.cluster = cluster;
    this.migration = migration;
    this.old = old;
    this.next = next;
    this.wayBack = wayBack;
  }

  Succession plan() throws SQLException, InterruptedException {
    List<Feed> feeds = new ArrayList<>();
    if (cluster.api().isPresent()) {
      connectors.addAll(cluster.api().orElseThrow().health().keySet());
      cluster.connectors().forEach(connector -> topics.add(connector.topic()));
      if (old != null) {
        new StateDatabases(old.connection())
            .sinks().stream()
                .filter(sink -> !sink.released())
                .forEach(sink -> connectors.add(sink.identity().connector()));
      }
      for (Connector source : oldSources()) {
        feeds.add(feedOf(source));
      }
    }
    return new Succession(wayBack, feeds, renamed(migration), renamesTables());
  }

  /** Those with a moved sink come first. A source of no moved database is left alone. */
  private List<Connector> oldSources() {
    List<String> moved = migration.sources().stream().map(Connector::name).toList();
    Stream<Connector> others =
        cluster.connectors().stream()
            .filter(each -> each.role() == Role.SOURCE && !moved.contains(each.name()))
            .filter(each -> migration.sources().stream().anyMatch(each::namesServerOf))
            .filter(each -> !databases(migration, each).names().isEmpty())
            .filter(each -> Route.successorOf(cluster, each.topic()).isEmpty());
    return Stream.concat(migration.sources().stream(), others).toList();
  }

  private Feed feedOf(Connector source) throws SQLException, InterruptedException {
    List<String> moved =
        migration.sinks().stream()
            .filter(sink -> sink.topic().equals(source.topic()))
            .map(Connector::name)
            .toList();
    List<String> followers = new ArrayList<>();
    Map<String, String> staying = new TreeMap<>();
    Function<Connector, Health> health = cluster.health();
    for (Connector reader : cluster.readersOf(source.topic())) {
      if (!moved.contains(reader.name())) {
        whyItStays(reader, health.apply(reader))
            .ifPresentOrElse(
                why -> staying.put(reader.name(), why), () -> followers.add(reader.name()));
      }
    }
    boolean needed =
        !followers.isEmpty() || !staying.isEmpty() || (wayBack != WayBack.NONE && !moved.isEmpty());
    Successor successor = needed ? successorOf(source, moved) : null;
    return new Feed(source.name(), source.topic(), moved, followers, staying, successor);
  }

  private Optional<String> whyItStays(Connector reader, Health health) throws SQLException {
    if (renamesTables()) {
      return Optional.of("tables have other names on the new side, so check its lists first");
    } else if (Standby.awaitsRejoin(reader.storedConfig())) {
      return Optional.of("it waits for a former primary");
    } else if (health.halted() || health.failure() != null) {
      return Optional.of("it does not run");
    } else if (reader.hasStopPoint()) {
      return Optional.of("it has a stop point");
    } else if (!reader.delay().isZero()) {
      return Optional.of("it is delayed, and must apply its backlog first");
    }
    return new Renaming(renamed(migration)).obstacle(reader, next.connection());
  }

  private boolean renamesTables() {
    return migration.tables().stream()
        .anyMatch(
            table ->
                !table.target().name().equals(table.source().name())
                    || !table
                        .target()
                        .database()
                        .equals(migration.rename().apply(table.source().database())));
  }

  private Successor successorOf(Connector source, List<String> moved)
      throws SQLException, InterruptedException {
    Map<String, String> waysBack = new TreeMap<>();
    for (String sink : moved) {
      String back = ReverseName.ofSink(sink, connectors::contains);
      connectors.add(back);
      waysBack.put(sink, back);
    }
    String name =
        ReverseName.ofSource(
            source.name(),
            Predecessor.in(source.storedConfig()).map(Predecessor::name).orElse(null),
            moved.isEmpty() ? null : waysBack.get(moved.get(0)),
            connectors::contains);
    connectors.add(name);
    String topic = freeTopic(source);
    topics.add(topic);
    DatabaseList databases = databases(migration, source);
    return new Successor(
        name,
        topic,
        databases.entries(),
        leftOut(databases),
        wayBack == WayBack.NONE ? Map.of() : waysBack);
  }

  private String freeTopic(Connector source) throws InterruptedException {
    return ReverseName.ofTopic(
        source.topic(), name -> topics.contains(name) || exists(source, name));
  }

  /** If Kafka does not answer, a check refuses the plan. */
  private static boolean exists(Connector source, String topic) throws InterruptedException {
    try (KafkaAccess kafka = new KafkaAccess(source.kafka())) {
      return kafka.describe(topic) != null;
    } catch (IOException | KafkaException e) {
      return false;
    }
  }

  /** The successor has the wildcards too, so that followers get the application's new databases. */
  static DatabaseList databases(Migration migration, Connector source) {
    DatabaseList typed = DatabaseList.of(source.list(Renaming.DATABASES));
    List<String> wildcards =
        typed.wildcards().stream()
            .filter(entry -> !migration.captured().contains(entry))
            .map(migration.rename().target()::fold)
            .toList();
    List<String> names =
        migration.databases().stream()
            .filter(typed::includes)
            .map(migration.rename()::apply)
            .toList();
    return new DatabaseList(names, wildcards, List.of());
  }

  static Map<String, String> renamed(Migration migration) {
    Map<String, String> renamed = new TreeMap<>();
    migration.databases().forEach(name -> renamed.put(name, migration.rename().apply(name)));
    renamed.entrySet().removeIf(entry -> entry.getKey().equals(entry.getValue()));
    return renamed;
  }

  /** What either side has within these databases, although no moved sink replicates it. */
  private List<String> leftOut(DatabaseList list) throws SQLException {
    Set<TableId> tables = new TreeSet<>(new Catalog(next.connection()).tables(list.names()));
    Set<String> databases = new TreeSet<>(new Catalog(next.connection()).databases());
    if (old != null) {
      Catalog catalog = new Catalog(old.connection());
      catalog.tables(migration.databases()).forEach(id -> tables.add(migration.rename().apply(id)));
      catalog.databases().forEach(name -> databases.add(migration.rename().target().fold(name)));
    }
    migration.tables().forEach(table -> tables.remove(table.target()));
    return Stream.concat(
            tables.stream().filter(id -> list.includes(id.database())).map(TableFilter::patternOf),
            databases.stream().filter(list::isWildcardMatch).map(TableFilter::patternOfAllIn))
        .toList();
  }
}
