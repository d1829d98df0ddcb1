package dev.lockstep.testbed.joined.simulated;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.memory.MemoryTable;
import dev.lockstep.sink.memory.MemoryTables;
import dev.lockstep.source.plan.SchemaCache;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads stale definitions between two watermarks, in the steps of {@code SchemaReader}. */
final class SchemaRead {
  /** How many steps one read takes. */
  static final int STEPS = 3;

  private final SourceRun run;
  private boolean listed;

  /** The transaction that the stream must reach before the next step. */
  private int watermark;

  /** Null between two reads. */
  private Set<TableId> wanted;

  /** Null until the server has answered. */
  private MemoryTables seen;

  SchemaRead(SourceRun run) {
    this.run = run;
  }

  boolean step() {
    if (!run.hasReached(wanted == null ? run.server.head() : watermark)) {
      return false;
    } else if (!listed) {
      listed = true;
      run.schemas.invalidate(
          now().all().stream()
              .map(table -> table.definition().id())
              .filter(run.settings.scope()::matches)
              .toList());
    } else if (wanted == null) {
      wanted = run.schemas.beginReading();
    } else if (seen == null) {
      seen = now();
      watermark = run.server.head();
    } else {
      end();
    }
    return true;
  }

  private MemoryTables now() {
    return run.server.transaction(run.server.head()).state();
  }

  private void end() {
    Map<TableId, SchemaCache.Entry> found = new HashMap<>();
    Map<TableId, String> obstacles = new HashMap<>();
    for (TableId name : wanted) {
      MemoryTable table = seen.find(name);
      if (table != null && table.definition().engine().equals("InnoDB")) {
        found.put(
            name,
            SchemaCache.Entry.of(
                new Message.Schemas.Table(
                    table.definition(), table.rows().size(), null, null, null)));
      } else if (table != null) {
        obstacles.put(name, "It is not InnoDB.");
      }
    }
    Set<TableId> current = run.schemas.endReading(wanted, found, obstacles);
    wanted = null;
    seen = null;
    SchemaCache.Listing all = run.schemas.takeCatalog(run.clock.millis());
    if (all != null) {
      // A new sink can join a run only at a heartbeat.
      run.heartbeat();
      run.control(
          record(all.current(), true).withPending(all.pending()),
          run.deduplicator.addSummaryTo(run.producer.emitted().cursor()),
          run.deduplicator.catalog());
      run.catalogWritten();
    } else if (run.schemas.announced() && !current.isEmpty()) {
      run.control(record(current, false));
    }
  }

  private Message.Schemas record(Set<TableId> names, boolean complete) {
    return new Message.Schemas(
        run.schemas.replicable(names),
        complete,
        run.settings.scope(),
        true,
        run.schemas.setAside(names),
        run.settings.copiesOnRequest(),
        null,
        List.of(),
        Map.of());
  }
}
