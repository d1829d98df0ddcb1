package dev.lockstep.common.wire;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.WireType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Reads Connect values as any converter delivers them: structs, or maps without a schema. */
public final class RecordDecoder {
  private final Map<Layout, List<String>> fields = new WeakHashMap<>();

  /**
   * Gives one message, or a pack's changes. Throws {@link IllegalArgumentException}, which quotes
   * no row value, if the value is not a Lockstep record, and a {@link NewerFormat} if a later
   * version wrote it.
   */
  public List<Envelope> decode(@Nullable Object delivered) {
    Object value = payloadOf(delivered);
    long version = number(value, Fields.VERSION);
    if (version < 1) {
      throw new IllegalArgumentException("its format version is " + version);
    }
    boolean ignorable =
        get(value, Fields.OP) instanceof String op && op.startsWith(NewerFormat.IGNORABLE_PREFIX);
    if (!ignorable) {
      NewerFormat.requireAtMost(Envelope.PACK_VERSION, version);
    }
    String stream = text(value, Fields.STREAM);
    String run = text(value, Fields.RUN);
    long seq = number(value, Fields.SEQ);
    if (ignorable) {
      return List.of(new Envelope(stream, run, seq, new Message.Ignorable()));
    }
    List<Envelope> envelopes = new ArrayList<>();
    for (Message message : version < Envelope.PACK_VERSION ? messages(value) : packed(value)) {
      envelopes.add(new Envelope(stream, run, seq++, message));
    }
    return envelopes;
  }

  /** Whether a value that {@link #decode} has taken is one row as a struct, and so no pack. */
  public static boolean holdsOneRow(@Nullable Object delivered) {
    return List.of("c", "u", "d", "r").contains(text(payloadOf(delivered), Fields.OP));
  }

  /**
   * If only the source has {@code schemas.enable}, JsonConverter delivers a map of the schema and
   * the payload.
   */
  private static Object payloadOf(@Nullable Object value) {
    if (value instanceof Map<?, ?> map && map.get("payload") instanceof Map<?, ?> payload) {
      return payload;
    }
    if (value instanceof Struct || value instanceof Map<?, ?>) {
      return value;
    }
    throw new IllegalArgumentException("its value is neither a struct nor a map");
  }

  private static List<? extends Message> packed(Object value) {
    byte[] pack = bytes(get(value, Fields.PACK));
    if (pack == null) {
      throw new IllegalArgumentException("its field 'pack' is missing or holds no bytes");
    } else if (!text(value, Fields.OP).equals("fragment")) {
      return PackReader.read(pack);
    }
    return List.of(
        new Message.Fragment(
            (int) number(value, Fields.INDEX),
            required(value, Fields.LAST, Boolean.class),
            position(value, Fields.TXN),
            pack,
            get(value, Fields.ROW_BYTES) == null ? null : number(value, Fields.ROW_BYTES),
            true));
  }

  private List<? extends Message> messages(Object value) {
    return text(value, Fields.OP).equals(Fields.CHANGES)
        ? PackReader.changes(new TextPack(text(value, Fields.CHANGES)))
        : List.of(message(value));
  }

  private Message message(Object value) {
    String op = text(value, Fields.OP);
    return switch (op) {
      case "c", "u", "d" ->
          new Message.Change(
              table(value),
              text(value, Fields.FINGERPRINT),
              op.equals("c") ? null : image(get(value, Fields.BEFORE)),
              op.equals("d") ? null : image(get(value, Fields.AFTER)),
              required(value, Fields.CASCADES, Boolean.class),
              number(value, Fields.TIME),
              position(value, Fields.TXN),
              position(value, Fields.POSITION));
      case "r" -> rows(value, List.of(image(get(value, Fields.AFTER))));
      case "rows" -> rows(value, PackReader.images(new TextPack(text(value, Fields.ROWS))));
      default -> Json.read(text(value, Fields.BODY), Message.class);
    };
  }

  private static Message rows(Object value, List<Image> rows) {
    return new Message.Rows(table(value), text(value, Fields.FINGERPRINT), rows);
  }

  private static TableId table(Object value) {
    return new TableId(text(value, Fields.DATABASE), text(value, Fields.TABLE));
  }

  private static @Nullable Position position(Object value, String field) {
    return get(value, field) == null ? null : Position.parse(text(value, field));
  }

  private Image image(@Nullable Object row) {
    if (row instanceof Struct || row instanceof Map<?, ?>) {
      return new ConnectImage(row);
    }
    throw new IllegalArgumentException("a row image is missing");
  }

  private static String text(Object value, String field) {
    return required(value, field, String.class);
  }

  private static long number(Object value, String field) {
    return required(value, field, Number.class).longValue();
  }

  private static <T> T required(Object value, String field, Class<T> type) {
    Object found = get(value, field);
    if (!type.isInstance(found)) {
      throw new IllegalArgumentException(
          "its field '%s' is missing or is no %s".formatted(field, type.getSimpleName()));
    }
    return type.cast(found);
  }

  private static @Nullable Object get(Object value, String field) {
    if (value instanceof Struct struct) {
      Field declared = struct.schema().field(field);
      return declared == null ? null : struct.get(declared);
    }
    return ((Map<?, ?>) value).get(field);
  }

  /**
   * A row as the converter delivered it. Only one thread may call {@link #row} on a decoder's
   * images, since they share its cache of field names; it need not be the decoding thread.
   */
  private final class ConnectImage implements Image {
    private final Object columns;

    ConnectImage(Object columns) {
      this.columns = columns;
    }

    @Override
    public Row row(Layout layout) {
      List<String> names = fields.computeIfAbsent(layout, Fields::of);
      @Nullable Object[] values = new Object[names.size()];
      for (int i = 0; i < values.length; i++) {
        Object value = get(columns, names.get(i));
        if (value != null) {
          values[i] = convert(value, layout, layout.columns().get(i));
        } else if (!has(names.get(i))) {
          throw Image.layoutMismatch(layout);
        }
      }
      return new Row(values);
    }

    private boolean has(String field) {
      return columns instanceof Struct struct
          ? struct.schema().field(field) != null
          : ((Map<?, ?>) columns).containsKey(field);
    }

    @Override
    public long estimatedBytes() {
      long total = 100;
      if (columns instanceof Struct struct) {
        for (Field field : struct.schema().fields()) {
          total += estimatedBytesOf(struct.get(field));
        }
      } else {
        for (Object value : ((Map<?, ?>) columns).values()) {
          total += estimatedBytesOf(value) + 40;
        }
      }
      return total;
    }
  }

  private static long estimatedBytesOf(@Nullable Object value) {
    if (value instanceof String text) {
      return 40L + text.length();
    } else if (value instanceof byte[] bytes) {
      return 24L + bytes.length;
    }
    return value instanceof ByteBuffer buffer ? 64L + buffer.remaining() : 24;
  }

  private static Object convert(Object value, Layout layout, Column column) {
    WireType wireType = column.type().wireType();
    if (wireType == WireType.LONG && (value instanceof Long || value instanceof Integer)) {
      return value instanceof Integer small ? (Object) small.longValue() : value;
    } else if (wireType == WireType.STRING && value instanceof String) {
      return value;
    }
    byte[] bytes = wireType == WireType.BYTES ? bytes(value) : null;
    if (bytes == null) {
      throw Image.layoutMismatch(layout);
    }
    return bytes;
  }

  /** The bytes of a field, in whichever way the converter gives them; null if it has none. */
  private static byte @Nullable [] bytes(@Nullable Object value) {
    if (value instanceof String base64) {
      try {
        return Base64.getDecoder().decode(base64);
      } catch (IllegalArgumentException e) {
        return null;
      }
    } else if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return bytes;
    }
    return value instanceof byte[] bytes ? bytes : null;
  }
}
