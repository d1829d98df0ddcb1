package dev.lockstep.sink.apply;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import dev.lockstep.sink.config.OnMismatch;
import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.destination.RowChange;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.state.SinkState;
import dev.lockstep.sink.tables.RowMapper;
import dev.lockstep.sink.tables.TargetTable;
import dev.lockstep.sink.tables.TargetTables;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the target table for each change in the stream, and adds it to the batch in its shape. */
final class ChangeRouter {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeRouter.class);

  private final SinkConfig config;
  private final SinkState state;
  private final TargetTables tables;
  private final Batch batch;

  ChangeRouter(SinkConfig config, SinkState state, Batch batch) {
    this.config = config;
    this.state = state;
    this.tables = state.tables();
    this.batch = batch;
  }

  void route(Message.Change change, Inbox.Item item) throws InterruptedException {
    TargetTable table = tables.of(change.table());
    if (table == null) {
      routeUnreplicated(change, item);
    } else if (table.takesChanges()) {
      RowMapper mapper = table.mapper();
      if (!change.fingerprint().equals(mapper.stream().fingerprint())) {
        onOtherColumns(table);
      } else if (mapper.obstacle() != null) {
        tables.setAside(table, mapper.obstacle());
      } else {
        add(table, change, item);
      }
    }
  }

  private void routeUnreplicated(Message.Change change, Inbox.Item item)
      throws InterruptedException {
    TargetTable parent =
        change.cascades() && change.before() != null ? tables.unwritten(change.table()) : null;
    if (parent == null) {
      if (state.catalogKnown() && config.selection().filter().matches(change.table())) {
        // The stream never announced this table, as after a CREATE with sql_log_bin=0.
        state.forgetCatalog();
      }
    } else if (change.fingerprint().equals(parent.layout().fingerprint())) {
      add(parent, change, item);
    } else {
      tables.copyDescendantsAgain(parent);
    }
  }

  private void onOtherColumns(TargetTable table) throws InterruptedException {
    String what =
        "The source's rows no longer fit the columns of %s, as after DDL with sql_log_bin=0."
            .formatted(table.target());
    if (config.onMismatch() != OnMismatch.REPAIR && table.confirmed()) {
      batch.abandon();
      batch.commitIfChanged();
      throw new Refusal(
          what
              + " Set checksum.on.mismatch=repair, or drop the table on the target, to have it"
              + " copied again; then restart the task.");
    }
    LOG.warn("{} It will be copied again.", what);
    tables.awaitSchema(table, what);
  }

  private void add(TargetTable table, Message.Change change, Inbox.Item item)
      throws InterruptedException {
    Layout layout = table.mapper().stream();
    Row before = change.before() == null ? null : change.before().row(layout);
    Row after = change.after() == null ? null : change.after().row(layout);
    long estimatedBytes =
        (before == null ? 0 : before.estimatedBytes())
            + (after == null ? 0 : after.estimatedBytes());
    long bytes = Math.max(estimatedBytes, (estimatedBytes + item.estimatedBytes()) / 2);
    RowChange streamed = new RowChange(table, before, after, change.cascades(), item.origin());
    if (table.shape().whole()) {
      batch.add(streamed, bytes);
      return;
    }
    for (RowChange shaped : inShape(streamed)) {
      batch.add(shaped, bytes);
    }
  }

  /** An update that moves a row across the table's filter becomes an insert or a delete. */
  private static List<RowChange> inShape(RowChange streamed) {
    TargetTable table = streamed.table();
    RowMapper mapper = table.mapper();
    Row before = streamed.before() == null ? null : mapper.project(streamed.before());
    Row after = streamed.after() == null ? null : mapper.project(streamed.after());
    boolean held = streamed.before() != null && mapper.keeps(streamed.before());
    boolean holds = streamed.after() != null && mapper.keeps(streamed.after());
    if ((held || before == null) && (holds || after == null)) {
      return List.of(new RowChange(table, before, after, streamed.cascades(), streamed.origin()));
    }
    List<RowChange> changes = new ArrayList<>();
    // Chunks leave a changed key to the stream, and the target may hold a stale row under it.
    if (!table.progress().presumedEqual() && !table.layout().key().isEmpty()) {
      Stream.of(held ? null : before, holds ? null : after)
          .filter(Objects::nonNull)
          .forEach(row -> changes.add(new RowChange(table, row, null, false, streamed.origin())));
    }
    if (held || holds) {
      changes.add(
          new RowChange(
              table, held ? before : null, holds ? after : null, false, streamed.origin()));
    }
    // A row that moves out is not deleted on the source, and a hidden one may have children here.
    if (streamed.cascades() && before != null) {
      changes.add(new RowChange(table, before, after, true, streamed.origin(), false));
    }
    return changes;
  }
}
