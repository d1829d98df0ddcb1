package dev.lockstep.sink.schema;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.destination.TargetSchema;
import dev.lockstep.sink.state.Committer;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the triggers and events on the target that write to the sink's tables. */
final class OtherWriters {
  private final TargetSchema schema;
  private final TargetTables tables;
  private final Committer committer;
  private final TargetInspector inspector;

  /** How many rows each event had written at the last look; null before the first. */
  private @Nullable Map<TableId, Long> rowsWritten;

  OtherWriters(SchemaContext context, Committer committer, TargetInspector inspector) {
    this.schema = context.schema();
    this.tables = context.tables();
    this.committer = committer;
    this.inspector = inspector;
  }

  /**
   * Marks the tables diverged that a trigger or event may have changed. Refuses a trigger, and an
   * event whose body writes to a table of the sink.
   */
  void check() throws InterruptedException {
    List<TargetTable> triggered = following(schema.tablesWithTriggers().stream());
    if (!triggered.isEmpty()) {
      doubt(triggered, "A trigger was added to it on the target.");
      inspector.checkUnchanged(triggered);
    }
    Map<TableId, Long> before = rowsWritten;
    rowsWritten = new HashMap<>();
    for (TargetSchema.Event event : schema.events()) {
      rowsWritten.put(event.id(), event.rowsWritten());
      TokenSpan body = tokensOf(event.body());
      List<TargetTable> written =
          body == null || !event.enabled() ? List.of() : following(writtenBy(body, event.id()));
      if (!written.isEmpty()) {
        doubt(written, "Event %s on the target writes to it.".formatted(event.id()));
        throw new Refusal(
            "Event %1$s on the target writes to %2$s, which this sink replicates. What the source's events write arrives with the stream. Run this on the target, then restart the task:\nALTER EVENT %1$s DISABLE;"
                .formatted(event.id(), written.get(0).target()));
      } else if (before != null
          && event.rowsWritten() > before.getOrDefault(event.id(), 0L)
          && (body == null || body.containsAny("CALL"))) {
        doubt(
            following(
                tables.replicatedNames().stream()
                    .filter(table -> table.database().equalsIgnoreCase(event.id().database()))),
            "Event %1$s on the target has written rows, perhaps to this table. If it does, run: ALTER EVENT %1$s DISABLE; If not, %2$s"
                .formatted(
                    event.id(),
                    event.body() == null
                        ? "let the sink read the event, by granting its account EVENT on %s.*"
                            .formatted(Names.quote(event.id().database()))
                        : "move the event to another database."));
      }
    }
  }

  private static @Nullable TokenSpan tokensOf(@Nullable String body) {
    try {
      return body == null ? null : TokenSpan.of(body);
    } catch (MalformedSql inAnotherSqlMode) {
      return null;
    }
  }

  /** The first table of each INSERT, REPLACE, UPDATE, DELETE and TRUNCATE. */
  private Stream<TableId> writtenBy(TokenSpan body, TableId event) {
    return body.indexes()
        .filter(i -> body.isAny(i, "INSERT", "REPLACE", "UPDATE", "DELETE", "TRUNCATE"))
        .filter(i -> !body.isAny(i - 1, "KEY", "FOR"))
        .map(
            i -> {
              int name = i + 1;
              while (body.isAny(name, "LOW_PRIORITY", "QUICK", "IGNORE", "INTO", "FROM", "TABLE")) {
                name++;
              }
              return name;
            })
        .filter(body::isName)
        .mapToObj(
            i ->
                body.at(i + 1, ".") && body.isName(i + 2)
                    ? folded(body.get(i).value(), body.get(i + 2).value())
                    : folded(event.database(), body.get(i).value()));
  }

  private TableId folded(String database, String table) {
    return new TableId(schema.nameCase().fold(database), schema.nameCase().fold(table));
  }

  private List<TargetTable> following(Stream<TableId> names) {
    return names.map(tables::at).filter(table -> table != null && table.takesChanges()).toList();
  }

  private void doubt(List<TargetTable> changed, String why) throws InterruptedException {
    for (TargetTable table : changed) {
      table.editProgress().markDiverged(why);
      table.editProgress().proof().owePass();
    }
    if (!changed.isEmpty()) {
      committer.commit();
    }
  }
}
