package dev.lockstep.cli.tail;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.admin.Words;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.MessageVisitor;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Fields;
import dev.lockstep.common.wire.Fragments;
import dev.lockstep.common.wire.RecordDecoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns records into entries. Records must come in order: transaction ids, fragments and column
 * names carry over from earlier ones.
 */
final class TailFormatter {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** State is kept per run, since a stale task's records may interleave with its successor's. */
  private static final class Run {
    final Fragments fragments = new Fragments();
    @Nullable String txn;
  }

  private final RecordDecoder decoder = new RecordDecoder();
  private final Map<String, Run> runs = new HashMap<>();
  private final Map<String, List<String>> columnsByFingerprint = new HashMap<>();

  /** Throws {@link IllegalArgumentException} for a value that is not Lockstep's. */
  List<Entry> read(long offset, Instant written, Map<?, ?> value, boolean withCopies) {
    if (!withCopies && Fields.ROWS.equals(value.get(Fields.OP))) {
      return List.of();
    }
    List<Entry> entries = new ArrayList<>();
    for (Envelope envelope : decoder.decode(value)) {
      Run run = runs.computeIfAbsent(envelope.run(), id -> new Run());
      Lines lines = new Lines(offset, written, value, run, entries);
      Message message =
          envelope.message() instanceof Message.Fragment fragment
              ? run.fragments.add(fragment)
              : envelope.message();
      if (message instanceof Message.Content content) {
        content.accept(lines);
      } else if (message instanceof Message.Notice notice) {
        lines.control("notice", List.of(), notice.text());
      } else if (message != null) {
        lines.control("ignorable", List.of(), "");
      }
    }
    return entries;
  }

  /** Adds the entries of one message. */
  private final class Lines implements MessageVisitor<RuntimeException> {
    private final long offset;
    private final Instant written;
    private final Map<?, ?> value;
    private final Run run;
    private final List<Entry> entries;

    Lines(long offset, Instant written, Map<?, ?> value, Run run, List<Entry> entries) {
      this.offset = offset;
      this.written = written;
      this.value = value;
      this.run = run;
      this.entries = entries;
    }

    @Override
    public void change(Message.Change change) {
      String op = change.before() == null ? "insert" : change.after() == null ? "delete" : "update";
      JsonNode before = row(change.fingerprint(), change.before(), value.get(Fields.BEFORE));
      JsonNode after = row(change.fingerprint(), change.after(), value.get(Fields.AFTER));
      entries.add(partOfTransaction(change, op, List.of(change.table())).showing(before, after));
    }

    @Override
    public void ddl(Message.Ddl ddl) {
      Statement statement = Statements.classify(ddl.statement());
      List<TableId> tables = statement instanceof Statement.TableDdl on ? on.tables() : List.of();
      Entry entry = partOfTransaction(ddl, "ddl", tables).saying(ddl.statement().displayText());
      entries.add(
          statement instanceof Statement.DropDatabase drop
              ? entry.concerningAllOf(drop.database())
              : entry);
    }

    @Override
    public void unreadable(Message.Unreadable unreadable) {
      entries.add(
          partOfTransaction(unreadable, "unreadable", List.of(unreadable.table()))
              .saying(unreadable.reason()));
    }

    @Override
    public void rows(Message.Rows rows) {
      for (Image image : rows.rows()) {
        JsonNode row = row(rows.fingerprint(), image, value.get(Fields.AFTER));
        entries.add(
            Entry.of(offset, written, null, "copy", List.of(rows.table())).showing(null, row));
      }
    }

    @Override
    public void columns(Message.Columns columns) {
      learn(columns.layout().layout(columns.table()));
      control("layout", List.of(columns.table()), String.join(", ", columns.layout().names()));
    }

    @Override
    public void schemas(Message.Schemas schemas) {
      schemas.definitions().forEach(table -> learn(Layout.of(table)));
      control(
          "schema",
          schemas.definitions().stream().map(TableDefinition::id).toList(),
          schemas.setAside().stream()
              .map(table -> "set aside: " + table.table().dotted())
              .collect(Collectors.joining(", ")));
    }

    @Override
    public void resume(Message.Resume resume) {
      control("resume", List.of(), "the source goes on after " + resume.position());
    }

    @Override
    public void heartbeat(Message.Heartbeat heartbeat) {
      control("heartbeat", List.of(), "read up to " + heartbeat.position());
    }

    @Override
    public void range(Message.Range range) {
      String keys = Words.count(range.chunk().changedKeys().size(), "key");
      control("range", List.of(range.chunk().table()), keys + " left aside");
    }

    @Override
    public void rangeEnd(Message.RangeEnd rangeEnd) {
      control("range_end", List.of(), rangeEnd.whole() ? "" : "withdrawn");
    }

    @Override
    public void checksum(Message.Checksum checksum) {
      String rows = Words.count(checksum.digest().count(), "row");
      control("checksum", List.of(checksum.chunk().table()), rows);
    }

    @Override
    public void stalled(Message.Stalled stalled) {
      control("stalled", List.of(stalled.table()), stalled.reason());
    }

    @Override
    public void recopy(Message.Recopy recopy) {
      control(
          "recopy", recopy.tables(), "for " + Objects.toString(recopy.connector(), "all sinks"));
    }

    private void control(String op, List<TableId> tables, String text) {
      entries.add(Entry.of(offset, written, null, op, tables).saying(text));
    }

    private Entry partOfTransaction(Message.Transactional part, String op, List<TableId> tables) {
      String txn = part.txn() == null ? run.txn : part.txn().toString();
      run.txn = part.position() == null ? txn : null;
      return Entry.of(offset, Instant.ofEpochMilli(part.time()), txn, op, tables);
    }
  }

  private void learn(Layout layout) {
    columnsByFingerprint.put(layout.fingerprint(), Fields.of(layout));
  }

  /** A packed or fragmented row carries no column names, so they are looked up by fingerprint. */
  private @Nullable JsonNode row(
      String fingerprint, @Nullable Image image, @Nullable Object carried) {
    if (image instanceof Image.Plain plain) {
      List<String> names = columnsByFingerprint.getOrDefault(fingerprint, List.of());
      ObjectNode row = JSON.createObjectNode();
      for (int i = 0; i < plain.row().size(); i++) {
        row.set(
            i < names.size() ? names.get(i) : "@" + (i + 1), JSON.valueToTree(plain.row().get(i)));
      }
      return row;
    } else if (image != null && carried instanceof Map<?, ?> columns) {
      columnsByFingerprint.computeIfAbsent(
          fingerprint, unseen -> columns.keySet().stream().map(String::valueOf).toList());
      return JSON.valueToTree(columns);
    }
    return null;
  }
}
