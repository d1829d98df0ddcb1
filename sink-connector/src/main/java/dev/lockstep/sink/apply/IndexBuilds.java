package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.schema.DeferredIndexes;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.List;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Builds copied tables' deferred indexes, one table at a time, while changes are applied.
 *
 * <p>The build on another connection is only a head start. Once it has succeeded or failed, {@link
 * DeferredIndexes#build} adds what is still missing, and reports any failure.
 */
final class IndexBuilds {
  private record Running(TargetTable table, Future<?> ended) {}

  private final TargetSchema schema;
  private final TargetTables tables;
  private final Batch batch;
  private @Nullable Running running;

  IndexBuilds(TargetSchema schema, TargetTables tables, Batch batch) {
    this.schema = schema;
    this.tables = tables;
    this.batch = batch;
  }

  /** Ends the build that is done, and begins the next. */
  void advance() throws InterruptedException {
    if (batch.streaming() || (running != null && !running.ended().isDone())) {
      return;
    }
    TargetTable begun = running == null ? null : running.table();
    running = null;
    for (TargetTable table : due()) {
      if (table.equals(begun) || table.departures().virtualDropped()) {
        finish(table);
      } else if (running == null) {
        begin(table);
      }
    }
  }

  void finishAll() throws InterruptedException {
    for (TargetTable table : due()) {
      finish(table);
    }
  }

  private List<TargetTable> due() {
    return tables.unsettled().stream()
        .filter(
            table ->
                table.departures().unindexed() && table.takesChanges() && table.progress().copied())
        .toList();
  }

  private void begin(TargetTable table) throws InterruptedException {
    if (schema.openIndexConnection()) {
      batch.commit();
      running = new Running(table, schema.beginMissingIndexes(requireNonNull(table.definition())));
    } else {
      finish(table);
    }
  }

  private void finish(TargetTable table) throws InterruptedException {
    batch.commitIfChanged();
    DeferredIndexes.build(schema, table);
    batch.commitIfChanged();
  }
}
