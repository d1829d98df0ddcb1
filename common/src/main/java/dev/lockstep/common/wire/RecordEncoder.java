package dev.lockstep.common.wire;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Turns one run's messages into numbered Connect values, each small enough for Kafka. */
public final class RecordEncoder {
  /** Under the 1 MB that producers and brokers accept by default. */
  public static final int MAX_RECORD_BYTES = 900_000;

  /**
   * The most heap that a record takes, by estimate, unless it is a pack or a fragment. A sink's
   * worker converts a whole poll at once, by default 500 records, however small the producer has
   * compressed them.
   */
  public static final int MAX_OPENED_BYTES = 40_000;

  /**
   * The most bytes that a character takes in JSON. A row that fits even at this width needs no
   * exact count.
   */
  private static final int WIDEST_CHARACTER = 6;

  private static final Schema PACK =
      TableSchemas.envelope("lockstep.Pack").field(Fields.PACK, Schema.BYTES_SCHEMA).build();

  private static final Schema FRAGMENT =
      TableSchemas.envelope("lockstep.Fragment")
          .field(Fields.INDEX, Schema.INT32_SCHEMA)
          .field(Fields.LAST, Schema.BOOLEAN_SCHEMA)
          .field(Fields.TXN, Schema.OPTIONAL_STRING_SCHEMA)
          .field(Fields.ROW_BYTES, Schema.OPTIONAL_INT64_SCHEMA)
          .field(Fields.PACK, Schema.BYTES_SCHEMA)
          .build();

  private static final int MAX_CACHED_LAYOUTS = 10_000;
  private static final Schema CONTROL =
      TableSchemas.envelope("lockstep.Control").field(Fields.BODY, Schema.STRING_SCHEMA).build();
  private static final Map<Class<?>, String> OPS =
      Arrays.stream(Message.class.getAnnotation(JsonSubTypes.class).value())
          .collect(Collectors.toMap(JsonSubTypes.Type::value, JsonSubTypes.Type::name));

  /** Takes the values of one message, in order. */
  public interface Output {
    void add(Struct value, long estimatedBytes, boolean last) throws InterruptedException;
  }

  private final String stream;
  private final String run;
  private final int maxBytes;
  private final int maxOpenedBytes;
  private final int maxPackBytes;
  private final Map<Layout, TableSchemas> schemas = new HashMap<>();
  private long seq;

  public RecordEncoder(String stream, String run) {
    this(stream, run, MAX_RECORD_BYTES, MAX_RECORD_BYTES);
  }

  /**
   * @param maxBytes bounds a value as JSON, without its envelope
   * @param maxOpenedBytes bounds the estimated size on the heap of a value that is not compressed
   */
  public RecordEncoder(String stream, String run, int maxBytes, int maxOpenedBytes) {
    this.maxBytes = maxBytes;
    this.maxOpenedBytes = maxOpenedBytes;
    // Base64 adds a third, and zstd a little to what does not compress.
    this.maxPackBytes = maxBytes / 100 * 74;
    this.stream = stream;
    this.run = run;
  }

  public void control(Message message, Output out) throws InterruptedException {
    String body = Json.write(message);
    if (body.length() > maxOpenedBytes || bytesOf(body) > maxBytes) {
      fragments(message, out);
    } else {
      out.add(controlValue(message, body), body.length() + 200L, true);
    }
  }

  public void change(Layout layout, Message.Change change, Output out) throws InterruptedException {
    TableSchemas table = schemasOf(layout);
    Image before = change.before();
    Image after = change.after();
    String txn = Objects.toString(change.txn(), null);
    String position = Objects.toString(change.position(), null);
    long estimatedBytes = change.estimatedBytes();
    long room =
        maxBytes
            - table.schemaBytes
            - 2 * table.namesBytes
            - (position == null ? 0 : position.length());
    if (estimatedBytes > maxOpenedBytes
        || (WIDEST_CHARACTER * estimatedBytes > room && bytesOf(before) + bytesOf(after) > room)) {
      alone(change, PackWriter.mostBytes(change), out);
      return;
    }
    Struct value =
        rowValue(table.change, change.op(), layout)
            .put(Fields.TIME, change.time())
            .put(Fields.TXN, txn)
            .put(Fields.POSITION, position)
            .put(Fields.CASCADES, change.cascades())
            .put(Fields.BEFORE, table.struct(before))
            .put(Fields.AFTER, table.struct(after));
    out.add(value, estimatedBytes + 200, true);
  }

  /** Whether the change is small enough to be packed. */
  public boolean packs(Message.Change change) {
    return PackWriter.mostBytes(change) <= maxPackBytes;
  }

  /**
   * Adds a change to {@code open} if that is this run's last record and has room, or else to a new
   * pack.
   */
  public PackedChanges pack(@Nullable PackedChanges open, Message.Change change, int perRecord) {
    PackedChanges pack =
        open != null && open.takes(run, seq, change)
            ? open
            : new PackedChanges(
                envelope(PACK, Fields.CHANGES), new PackContent(perRecord, maxPackBytes));
    pack.add(change);
    seq++;
    return pack;
  }

  /**
   * Prepares copied rows for {@link #rows}, up to {@code perRecord} in a record. Any thread may
   * call this.
   */
  public RowPacker packer(Layout layout, int perRecord, Consumer<CopiedRows> out) {
    return new RowPacker(layout, new PackContent(perRecord, maxPackBytes), out);
  }

  public void rows(Layout layout, CopiedRows rows, Output out) throws InterruptedException {
    if (rows instanceof CopiedRows.Single single) {
      row(layout, single.row(), out);
    } else {
      packed(Fields.ROWS, ((CopiedRows.Packed) rows).pack(), out);
    }
  }

  /** Packs and encodes copied rows, up to {@code perRecord} of them in a record. */
  public void rows(Layout layout, List<Row> rows, int perRecord, Output out)
      throws InterruptedException {
    List<CopiedRows> records = new ArrayList<>();
    RowPacker packer = packer(layout, perRecord, records::add);
    rows.forEach(packer::add);
    packer.flush();
    for (CopiedRows record : records) {
      rows(layout, record, out);
    }
  }

  private void row(Layout layout, Row row, Output out) throws InterruptedException {
    TableSchemas table = schemasOf(layout);
    Image image = new Image.Plain(row);
    long room = maxBytes - table.schemaBytes - table.namesBytes;
    if (row.estimatedBytes() > maxOpenedBytes
        || (WIDEST_CHARACTER * row.estimatedBytes() > room && bytesOf(image) > room)) {
      alone(
          new Message.Rows(layout.table(), layout.fingerprint(), List.of(image)),
          PackWriter.mostHeaderBytes(layout.table(), layout.fingerprint())
              + RowBytes.mostBytes(row),
          out);
      return;
    }
    Struct value =
        rowValue(table.change, "r", layout)
            .put(Fields.CASCADES, false)
            .put(Fields.AFTER, table.struct(image));
    out.add(value, row.estimatedBytes() + 200, true);
  }

  /** Gives a row or a change a pack of its own, in fragments if a record may not hold it. */
  private void alone(Message message, long mostBytes, Output out) throws InterruptedException {
    if (mostBytes > maxPackBytes) {
      fragments(message, out);
      return;
    }
    PackContent content = new PackContent(1, maxPackBytes);
    content.add(message);
    packed(
        message instanceof Message.Change ? Fields.CHANGES : Fields.ROWS, content.compress(), out);
  }

  private void packed(String op, byte[] pack, Output out) throws InterruptedException {
    out.add(value(PACK, op).put(Fields.PACK, pack), pack.length, true);
  }

  private void fragments(Message message, Output out) throws InterruptedException {
    Fragments.split(
        message,
        maxPackBytes,
        fragment -> {
          Struct value =
              value(FRAGMENT, "fragment")
                  .put(Fields.INDEX, fragment.index())
                  .put(Fields.LAST, fragment.last())
                  .put(Fields.TXN, Objects.toString(fragment.txn(), null))
                  .put(Fields.ROW_BYTES, fragment.rowBytes())
                  .put(Fields.PACK, fragment.data());
          out.add(value, fragment.data().length, fragment.last());
        });
  }

  private Struct controlValue(Message message, String body) {
    return value(CONTROL, requireNonNull(OPS.get(message.getClass()))).put(Fields.BODY, body);
  }

  private Struct rowValue(Schema schema, String op, Layout layout) {
    return value(schema, op)
        .put(Fields.DATABASE, layout.table().database())
        .put(Fields.TABLE, layout.table().name())
        .put(Fields.FINGERPRINT, layout.fingerprint());
  }

  private Struct value(Schema schema, String op) {
    Struct value = envelope(schema, op);
    seq++;
    return value;
  }

  private Struct envelope(Schema schema, String op) {
    return new Struct(schema)
        .put(Fields.VERSION, versionOf(schema))
        .put(Fields.STREAM, stream)
        .put(Fields.RUN, run)
        .put(Fields.SEQ, seq)
        .put(Fields.OP, op);
  }

  private static int versionOf(Schema schema) {
    if (schema.field(Fields.PACK) != null) {
      return Envelope.PACK_VERSION;
    }
    return schema.equals(CONTROL) ? Envelope.VERSION : Envelope.ROWS_VERSION;
  }

  private TableSchemas schemasOf(Layout layout) {
    if (schemas.size() > MAX_CACHED_LAYOUTS) {
      schemas.clear();
    }
    return schemas.computeIfAbsent(layout, TableSchemas::new);
  }

  /** An upper bound on the values' size as JSON, the largest of the converters' formats. */
  private static long bytesOf(@Nullable Image image) {
    if (!(image instanceof Image.Plain plain)) {
      return 0;
    }
    long bytes = 0;
    for (int i = 0; i < plain.row().size(); i++) {
      Object value = plain.row().get(i);
      bytes += 24;
      if (value instanceof String text) {
        bytes += bytesOf(text);
      } else if (value instanceof byte[] binary) {
        bytes += binary.length * 4L / 3;
      }
    }
    return bytes;
  }

  private static long bytesOf(String text) {
    long bytes = 0;
    for (int i = 0; i < text.length() && bytes <= MAX_RECORD_BYTES; i++) {
      char c = text.charAt(i);
      if (c < ' ' || Character.isSurrogate(c)) {
        bytes += WIDEST_CHARACTER;
      } else if (c < 0x80) {
        bytes += c == '"' || c == '\\' ? 2 : 1;
      } else {
        bytes += 3;
      }
    }
    return bytes;
  }
}
