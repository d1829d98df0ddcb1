package dev.lockstep.admin.displaced;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Progress;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows that some sinks have saved in {@code displaced_rows}. It only reads their targets. */
public final class Displaced implements AutoCloseable {
  /**
   * Which rows are meant, and what their script may do.
   *
   * @param tables as an operator has typed them; empty for all
   * @param overwrite whether a row is put back even over one that may be newer
   * @param renamedColumns the present name of each saved column that has another, or the empty
   *     string if it was dropped
   */
  public record Options(
      List<String> tables,
      Instant since,
      boolean overwrite,
      boolean runTriggers,
      Map<String, String> renamedColumns) {}

  /**
   * A saved row under the source's names, with none of its values but the key.
   *
   * @param key null for a table without one
   */
  public record Listed(
      String sink,
      long id,
      String database,
      String table,
      @Nullable String key,
      Instant time,
      Displacement.Action action,
      Displacement.Cause cause) {}

  private final Cluster cluster;
  private final Options options;
  private final List<SavedStore> stores = new ArrayList<>();

  public Displaced(Cluster cluster, Options options) {
    cluster.requireSink();
    this.cluster = cluster;
    this.options = options;
  }

  /** Passes on each saved row, table by table. Returns how many there are. */
  public long list(Consumer<Listed> rows) throws SQLException {
    long count = 0;
    for (SavedTable table : tables()) {
      Layout key = keyOf(table);
      TableId source = table.source();
      table
          .store()
          .readAll(
              table,
              key,
              row ->
                  rows.accept(
                      new Listed(
                          table.store().sink().name(),
                          row.id(),
                          source.database(),
                          source.name(),
                          key.key().isEmpty() ? null : key.describeKey(row.values()),
                          row.time(),
                          row.displacement().action(),
                          row.displacement().cause())));
      count += table.count(kind -> true);
    }
    return count;
  }

  private static Layout keyOf(SavedTable table) throws SQLException {
    Layout layout = table.layout();
    if (layout == null) {
      TableDefinition now = table.store().catalog().printedDefinition(table.target());
      layout = now == null ? new Layout(table.target(), List.of(), List.of()) : Layout.of(now);
    }
    Layout key = layout.project(layout.key());
    return table.names().containsAll(key.names()) ? key : layout.project(List.of());
  }

  /** Passes on the lines of a script that puts the rows back. Its last lines commit it. */
  public void script(Consumer<String> lines, Progress progress) throws SQLException {
    List<SavedTable> tables = tables();
    Map<TableId, SavedStore> savers = new HashMap<>();
    for (SavedTable table : tables) {
      SavedStore other = savers.put(table.source(), table.store());
      if (other != null && !other.equals(table.store())) {
        throw Failure.invalid(
            "Both %s and %s have saved rows of %s. Choose one with --sink.",
            other.sink(), table.store().sink(), table.source());
      }
    }
    if (tables.isEmpty()) {
      progress.note("No row is saved.");
    }
    tables.stream()
        .map(table -> table.store().sink())
        .distinct()
        .forEach(sink -> warnOfWithheldColumns(sink, progress));
    new PutBack(new Script(lines), options, progress).write(tables);
  }

  private void warnOfWithheldColumns(Connector sink, Progress progress) {
    for (Connector connector :
        Stream.concat(Stream.of(sink), cluster.sourceOf(sink).stream()).toList()) {
      if (!connector.shape().columns().isEmpty()) {
        progress.note(
            "The column lists of %s keep some columns from the target, so their values were not saved. A row that the script inserts gets their defaults."
                .formatted(connector));
      }
    }
  }

  private List<SavedTable> tables() {
    List<SavedTable> tables = new ArrayList<>();
    for (Connector sink : cluster.sinks()) {
      try {
        SavedStore store = new SavedStore(sink, options.since());
        stores.add(store);
        tables.addAll(store.tables());
      } catch (SQLException e) {
        throw sink.unreadable(e);
      }
    }
    for (String typed : options.tables()) {
      List<String> meant =
          tables.stream()
              .filter(table -> table.answersTo(typed))
              .map(table -> table.source().dotted())
              .distinct()
              .toList();
      if (meant.size() > 1) {
        throw Failure.invalid("'%s' could be any of %s. Name its database too.", typed, meant);
      } else if (meant.isEmpty() && stores.stream().noneMatch(store -> store.knows(typed))) {
        throw Failure.invalid("No sink knows a table '%s'. lockstep status lists them.", typed);
      }
    }
    return tables.stream()
        .filter(
            table ->
                options.tables().isEmpty() || options.tables().stream().anyMatch(table::answersTo))
        .toList();
  }

  @Override
  public void close() {
    stores.forEach(SavedStore::close);
  }
}
