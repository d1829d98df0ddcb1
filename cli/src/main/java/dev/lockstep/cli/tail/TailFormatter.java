package dev.lockstep.cli.tail;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.common.ddl.DisplayText;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Fields;
import dev.lockstep.common.wire.Fragments;
import dev.lockstep.common.wire.RecordDecoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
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
    if (!withCopies && value.get(Fields.ROWS) != null) {
      return List.of();
    }
    return decoder.decode(value).stream()
        .flatMap(envelope -> entries(offset, written, envelope, value).stream())
        .toList();
  }

  private List<Entry> entries(long offset, Instant written, Envelope envelope, Map<?, ?> value) {
    Run run = runs.computeIfAbsent(envelope.run(), id -> new Run());
    Message message = envelope.message();
    if (message instanceof Message.Fragment fragment) {
      message = run.fragments.add(fragment);
    }
    if (message == null) {
      return List.of();
    } else if (message instanceof Message.Transactional part) {
      String txn = part.txn() == null ? run.txn : part.txn().toString();
      run.txn = part.position() == null ? txn : null;
      if (part instanceof Message.Unreadable lost) {
        List<TableId> table = List.of(lost.table());
        return List.of(
            new Entry(
                offset,
                Instant.ofEpochMilli(lost.time()),
                txn,
                "unreadable",
                dotted(table),
                null,
                null,
                lost.reason(),
                naming(table)));
      }
      return List.of(
          part instanceof Message.Change change
              ? change(offset, txn, change, value)
              : ddl(offset, txn, (Message.Ddl) part));
    } else if (message instanceof Message.Rows rows) {
      List<Entry> entries = new ArrayList<>();
      for (Image image : rows.rows()) {
        JsonNode row = row(rows.fingerprint(), image, value.get(Fields.AFTER));
        entries.add(
            new Entry(
                offset,
                written,
                null,
                "copy",
                List.of(rows.table().dotted()),
                null,
                row,
                null,
                naming(List.of(rows.table()))));
      }
      return entries;
    } else if (message instanceof Message.Columns columns) {
      Layout layout = columns.layout().layout(columns.table());
      columnsByFingerprint.put(layout.fingerprint(), Fields.of(layout));
    } else if (message instanceof Message.Schemas schemas) {
      for (Message.Schemas.Table table : schemas.tables()) {
        Layout layout = Layout.of(table.definition());
        columnsByFingerprint.put(layout.fingerprint(), Fields.of(layout));
      }
    }
    ControlSummary summary = ControlSummary.on(message);
    return List.of(
        new Entry(
            offset,
            written,
            null,
            summary.op(),
            dotted(summary.tables()),
            null,
            null,
            summary.text(),
            naming(summary.tables())));
  }

  private Entry change(long offset, @Nullable String txn, Message.Change change, Map<?, ?> value) {
    return new Entry(
        offset,
        Instant.ofEpochMilli(change.time()),
        txn,
        change.before() == null ? "insert" : change.after() == null ? "delete" : "update",
        List.of(change.table().dotted()),
        row(change.fingerprint(), change.before(), value.get(Fields.BEFORE)),
        row(change.fingerprint(), change.after(), value.get(Fields.AFTER)),
        null,
        naming(List.of(change.table())));
  }

  private static Entry ddl(long offset, @Nullable String txn, Message.Ddl ddl) {
    Statement statement = Statements.classify(ddl.statement());
    List<TableId> tables = statement instanceof Statement.TableDdl on ? on.tables() : List.of();
    Predicate<String> concerns =
        statement instanceof Statement.DropDatabase drop
            ? name -> !name.contains(".") || name.startsWith(drop.database() + ".")
            : naming(tables);
    String text = DisplayText.of(ddl.statement());
    return new Entry(
        offset,
        Instant.ofEpochMilli(ddl.time()),
        txn,
        "ddl",
        dotted(tables),
        null,
        null,
        text,
        concerns);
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

  private static List<String> dotted(List<TableId> tables) {
    return tables.stream().map(TableId::dotted).toList();
  }

  private static Predicate<String> naming(List<TableId> tables) {
    return name ->
        tables.stream().anyMatch(table -> name.equals(table.name()) || name.equals(table.dotted()));
  }
}
