package dev.lockstep.admin.sync;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.BinlogStatus;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CapturedDatabases;
import dev.lockstep.common.state.CheckpointRow;
import dev.lockstep.common.state.CutoverStep;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.StoredSink;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the servers hold. Taking it writes nothing.
 *
 * @param targets in the order of the options
 */
record Survey(Reading<Source> source, List<Reading<Target>> targets) {

  /**
   * What was read of a server, or else the {@code error}.
   *
   * @param passing whether a connector would wait the error out
   */
  record Reading<T>(Server server, @Nullable T facts, String error, boolean passing) {
    static <T> Reading<T> of(Server server, T facts) {
      return new Reading<>(server, facts, "", false);
    }
  }

  /**
   * @param tables those that the source is to capture
   * @param columns their columns, which are read only if the source withholds some
   * @param sinks those that have fed this server, if it has been a target
   */
  record Source(
      SourceMark mark,
      List<TableId> tables,
      Map<TableId, List<String>> columns,
      List<Held> sinks) {}

  /**
   * @param owners the sinks that replicate its tables, whoever has set them up
   * @param filled those of the tables that a sink could be asked to write which have rows and no
   *     owner
   * @param columns those of the tables that have an owner, if the source's were read
   */
  record Target(
      String uuid,
      NameCase names,
      List<String> stateDatabases,
      List<Held> sinks,
      List<StateDatabases.Owner> owners,
      Set<TableId> filled,
      Map<TableId, List<String>> columns) {}

  /**
   * A sink that has state on a target.
   *
   * @param checkpoint null if it cannot be read, which the sink's task then explains
   * @param live whether a task of that sink is connected
   * @param tables all of its tables, those that it has released too
   * @param movedTo whether a cut-over or a promotion has released it
   */
  record Held(
      StoredSink stored,
      @Nullable Checkpoint checkpoint,
      boolean live,
      Set<TableId> tables,
      boolean movedTo) {
    String name() {
      return stored.identity().connector();
    }

    long sourceTime() {
      return checkpoint == null ? 0 : checkpoint.sourceTime();
    }

    boolean hasStopPoint() {
      return stored.arrived() || (checkpoint != null && checkpoint.rescue());
    }
  }

  private interface Query<T> {
    T run(Connection connection) throws SQLException;
  }

  /** The source's comes first. */
  List<Server> servers() {
    return Stream.concat(Stream.of(source.server()), targets.stream().map(Reading::server))
        .toList();
  }

  /** Null if the source cannot be read. */
  @Nullable SourceMark mark() {
    Source facts = source.facts();
    return facts == null ? null : facts.mark();
  }

  private Optional<Target> target(Server server) {
    return targets.stream()
        .filter(each -> each.server().equals(server))
        .findFirst()
        .map(Reading::facts);
  }

  /** Empty if the server cannot be read. */
  String uuid(Server server) {
    SourceMark mark = server.equals(source.server()) ? mark() : null;
    return mark != null ? mark.serverUuid() : target(server).map(Target::uuid).orElse("");
  }

  boolean isDown(Server server) {
    return Stream.<Reading<?>>concat(Stream.of(source), targets.stream())
        .anyMatch(each -> each.server().equals(server) && each.passing());
  }

  List<Held> sinksOn(Server server) {
    Source facts = server.equals(source.server()) ? source.facts() : null;
    return facts != null ? facts.sinks() : target(server).map(Target::sinks).orElse(List.of());
  }

  /** Whether the sink's source has read one of these servers, as far as they can tell. */
  boolean mayHaveFed(StoredSink sink) {
    return servers().stream()
        .map(this::uuid)
        .anyMatch(uuid -> uuid.isEmpty() || uuid.equals(sink.serverUuid()));
  }

  static Survey take(Configs configs) {
    Server from = configs.options().source();
    Map<String, String> config = sourceConfig(configs);
    Reading<Source> source = read(from, config, connection -> source(connection, config));

    List<Reading<Target>> targets = new ArrayList<>();
    for (Server to : configs.options().targets()) {
      // Its name is not known yet, so each name that has settings of its own is allowed for.
      String unnamed = ConnectorNames.sink(0);
      List<RenameRules> renames =
          Stream.concat(Stream.of(unnamed), configs.named().stream().filter(ConnectorNames::isSink))
              .map(sink -> Configs.rename(configs.local(sink, to)))
              .toList();
      targets.add(
          read(to, configs.local(unnamed, to), open -> target(open, source.facts(), renames)));
    }
    return new Survey(source, targets);
  }

  /** The source's name is not known yet, and a column list may have been given for that name. */
  static Map<String, String> sourceConfig(Configs configs) {
    String name =
        configs.named().stream()
            .filter(ConnectorNames::isSource)
            .findAny()
            .orElse(ConnectorNames.SOURCE);
    return configs.local(name, configs.options().source());
  }

  private static <T> Reading<T> read(Server server, Map<String, String> config, Query<T> query) {
    try (Connection connection = new Server(config).endpoint().connect()) {
      return Reading.of(server, query.run(connection));
    } catch (SQLException e) {
      return new Reading<>(server, null, Failure.of(e).getMessage(), Failures.isTransient(e));
    }
  }

  private static Source source(Connection connection, Map<String, String> config)
      throws SQLException {
    TableFilter scope = Configs.tables(config);
    DatabaseList named = DatabaseList.of(Configs.list(config, Configs.DATABASES));
    Catalog catalog = new Catalog(connection);
    List<TableId> tables =
        catalog.tables(catalog.databases(CapturedDatabases.resolve(connection, named, null)));
    List<TableId> captured = tables.stream().filter(scope::matches).toList();
    boolean withholds = !Restrictions.columns(config).isEmpty();
    return new Source(
        SourceMark.read(connection),
        captured,
        columns(catalog, withholds ? captured : List.of()),
        sinks(connection));
  }

  private static Map<TableId, List<String>> columns(Catalog catalog, List<TableId> tables)
      throws SQLException {
    Map<TableId, List<String>> columns = new TreeMap<>();
    for (TableId table : tables) {
      columns.put(table, catalog.columnNames(table));
    }
    return columns;
  }

  private static Target target(
      Connection connection, @Nullable Source source, List<RenameRules> renames)
      throws SQLException {
    Catalog catalog = new Catalog(connection);
    NameCase names = catalog.nameCase();
    StateDatabases state = new StateDatabases(connection);
    List<StateDatabases.Owner> owners = state.owners();
    List<TableId> sourceTables = source == null ? List.of() : source.tables();
    Set<TableId> unowned = new HashSet<>();
    renames.forEach(rules -> sourceTables.forEach(t -> unowned.add(rules.on(names).apply(t))));
    owners.forEach(owner -> unowned.remove(owner.table()));
    Set<TableId> filled = new HashSet<>();
    for (TableId table :
        catalog.tables(unowned.stream().map(TableId::database).distinct().toList())) {
      if (unowned.contains(table) && hasRows(catalog, table)) {
        filled.add(table);
      }
    }
    List<TableId> compared =
        source == null || source.columns().isEmpty()
            ? List.of()
            : owners.stream().map(StateDatabases.Owner::table).toList();
    return new Target(
        BinlogStatus.serverUuid(connection),
        names,
        state.names(),
        sinks(connection),
        owners,
        filled,
        columns(catalog, compared));
  }

  private static boolean hasRows(Catalog catalog, TableId table) throws SQLException {
    try {
      return catalog.hasRows(table);
    } catch (SQLException e) {
      if (e.getErrorCode() != MysqlErrorNumbers.ER_TABLEACCESS_DENIED_ERROR) {
        throw e;
      }
      // If the sink is to write this table, it names the grant that it lacks.
      return false;
    }
  }

  private static List<Held> sinks(Connection connection) throws SQLException {
    List<Held> sinks = new ArrayList<>();
    for (StoredSink sink : new StateDatabases(connection).sinks()) {
      if (ConnectorNames.isSink(sink.identity().connector())) {
        sinks.add(held(connection, sink));
      }
    }
    return sinks;
  }

  private static Held held(Connection connection, StoredSink sink) throws SQLException {
    StateRepository repository = new StateRepository(connection, sink.identity());
    return new Held(
        sink,
        repository.checkpoint().read().map(Survey::intact).orElse(null),
        !sink.identity().sessions(connection).isEmpty(),
        Set.copyOf(repository.tables().names()),
        sink.released()
            && repository
                .cutover()
                .read()
                .filter(move -> move.step() != CutoverStep.FENCING)
                .isPresent());
  }

  static @Nullable Checkpoint intact(CheckpointRow row) {
    try {
      return row.parseIfIntact();
    } catch (IllegalArgumentException damagedOrNewer) {
      return null;
    }
  }
}
