package dev.lockstep.admin.objects;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The pairs that replicate from one server to another, with an admin's endpoint for each server.
 *
 * @param pairs at least one, in the order of the sinks' names
 * @param rename the new side's name for each database
 * @param excluded objects to leave alone, as the user has typed them
 * @param copied the tables of other engines that a cut-over copies itself, by the old side's names
 */
public record Migration(
    List<Pair> pairs,
    Endpoint sourceAdmin,
    Endpoint targetAdmin,
    RenameRules rename,
    List<String> excluded,
    List<TableId> copied) {
  public Migration(
      List<Pair> pairs,
      Endpoint sourceAdmin,
      Endpoint targetAdmin,
      RenameRules rename,
      List<String> excluded) {
    this(pairs, sourceAdmin, targetAdmin, rename, excluded, List.of());
  }

  /**
   * A sink and its source. Several sinks may share a source.
   *
   * @param captured the source's databases, by its config or by the sink's stored state, without
   *     wildcards
   * @param tables the tables that the sink replicates, or did until its release
   */
  public record Pair(
      Connector source, Connector sink, List<String> captured, List<TableStatus> tables) {
    /** The captured databases from which the sink takes tables. */
    public List<String> databases() {
      boolean takesAll =
          sink.list(Settings.TABLE_INCLUDE).isEmpty()
              && sink.list(Settings.TABLE_EXCLUDE).isEmpty();
      Set<String> used = tables.stream().map(table -> table.source().database()).collect(toSet());
      return captured.stream().filter(database -> takesAll || used.contains(database)).toList();
    }

    private Pair without(List<TableId> copied) {
      return new Pair(
          source,
          sink,
          captured,
          tables.stream().filter(table -> !copied.contains(table.source())).toList());
    }
  }

  /** Wildcards among the sources' databases stand for what they take on the old side now. */
  public static Migration of(Cluster cluster, List<SinkSnapshot> sinks, List<String> excluded)
      throws InterruptedException, SQLException {
    return of(cluster, sinks, excluded, Role.SOURCE);
  }

  /**
   * Asks the old side nothing. Wildcards stand for the matching databases of the new side. If no
   * admin is given for the old side, the source's own account takes its place.
   */
  public static Migration withoutOldSide(
      Cluster cluster, List<SinkSnapshot> sinks, List<String> excluded)
      throws InterruptedException, SQLException {
    return of(cluster, sinks, excluded, Role.SINK);
  }

  private static Migration of(
      Cluster cluster, List<SinkSnapshot> sinks, List<String> excluded, Role asked)
      throws InterruptedException, SQLException {
    if (sinks.stream().allMatch(snapshot -> snapshot.owned().isEmpty())) {
      throw NoTables.explain(sinks.get(0));
    }
    Connector first = sinks.get(0).sink();
    Endpoint sourceAdmin =
        asked == Role.SOURCE
            ? cluster.requireSource(first).adminEndpoint()
            : adminIfKnown(cluster.requireSource(first));
    Endpoint targetAdmin = first.adminEndpoint();
    try (AdminSession target = AdminSession.open(targetAdmin, List.of())) {
      Catalog catalog = new Catalog(target.connection());
      List<Pair> pairs = new ArrayList<>();
      for (SinkSnapshot snapshot : sinks) {
        Connector source = cluster.requireSource(snapshot.sink());
        List<String> captured =
            asked == Role.SOURCE
                ? SourceDatabases.captured(source, sourceAdmin, snapshot.databases())
                : SourceDatabases.received(snapshot, catalog);
        pairs.add(new Pair(source, snapshot.sink(), captured, snapshot.owned()));
      }
      pairs.sort(Comparator.comparing(pair -> pair.sink().name()));
      return new Migration(
          pairs,
          sourceAdmin,
          targetAdmin,
          renames(pairs).on(catalog.nameCase()),
          Settings.entries(excluded));
    }
  }

  private static Endpoint adminIfKnown(Connector source) {
    try {
      return source.adminEndpoint();
    } catch (Failure noAdmin) {
      return source.endpoint();
    }
  }

  /** If two sinks give a database different names, the first one's counts. */
  private static RenameRules renames(List<Pair> pairs) {
    Map<String, String> names = new HashMap<>();
    for (Pair pair : pairs) {
      Map<String, String> own = renamesOf(pair.sink());
      pair.databases().forEach(name -> names.putIfAbsent(name, own.getOrDefault(name, name)));
    }
    names.entrySet().removeIf(entry -> entry.getKey().equals(entry.getValue()));
    return new RenameRules(names, Map.of(), NameCase.KEPT);
  }

  static Map<String, String> renamesOf(Connector sink) {
    return RenameRules.parse(sink.list("database.rename"), List.of()).databases();
  }

  public Migration excluding(List<String> more) {
    List<String> all = Stream.concat(excluded.stream(), more.stream()).distinct().toList();
    return new Migration(pairs, sourceAdmin, targetAdmin, rename, all, copied);
  }

  /** A sink may have set such a table aside. It then no longer counts among the sink's tables. */
  public Migration copying(List<TableId> tables) {
    List<Pair> rest = pairs.stream().map(pair -> pair.without(tables)).toList();
    return new Migration(rest, sourceAdmin, targetAdmin, rename, excluded, tables);
  }

  /** The first pair's source, whose config says where the old side is. */
  public Connector source() {
    return pairs.get(0).source();
  }

  /** The first pair's sink, whose config says where the new side is. */
  public Connector sink() {
    return pairs.get(0).sink();
  }

  public List<Connector> sources() {
    return pairs.stream().map(Pair::source).distinct().toList();
  }

  public List<Connector> sinks() {
    return pairs.stream().map(Pair::sink).toList();
  }

  public List<String> captured() {
    return ofAllPairs(Pair::captured);
  }

  /** The databases that move, by the old side's names. */
  public List<String> databases() {
    return Stream.concat(
            ofAllPairs(Pair::databases).stream(), copied.stream().map(TableId::database))
        .distinct()
        .toList();
  }

  public List<String> targetDatabases() {
    return databases().stream().map(rename::apply).toList();
  }

  public List<TableStatus> tables() {
    return ofAllPairs(Pair::tables);
  }

  private <T> List<T> ofAllPairs(Function<Pair, List<T>> part) {
    return pairs.stream().map(part).flatMap(List::stream).distinct().toList();
  }

  public AdminSession openSource() {
    return AdminSession.open(sourceAdmin, databases());
  }

  public AdminSession openTarget() {
    return AdminSession.open(targetAdmin, targetDatabases());
  }

  boolean excludes(TableId object) {
    return excluded.contains(object.dotted()) || excluded.contains(object.name());
  }
}
