package dev.lockstep.source.offset;

import dev.lockstep.common.config.Settings;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.ObjectChanges;
import dev.lockstep.common.table.DatabaseList;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import dev.lockstep.common.wire.StoredDoubts;
import dev.lockstep.source.binlog.event.Boundary;
import dev.lockstep.source.server.Unresumable;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What Connect stores for the source: a transaction boundary, whose server it is on, and how far
 * the copy has come.
 *
 * @param file the same boundary in the server's own binlog files, to notice a reset of them
 * @param fileCreated when that file was begun, in epoch seconds; 0 if unknown
 * @param cursorJson the {@link Cursor}, kept as text since every transaction repeats it
 * @param preparedXa the XA transactions that were passed over and are not decided here
 * @param doubts what the selection remembers here, as {@link StoredDoubts} writes it; null if that
 *     is not known
 * @param objectChangesJson the {@link ObjectChanges} up to here; null if that is not known
 */
public record SourceOffset(
    Position position,
    Writer writer,
    @Nullable FilePosition file,
    long fileCreated,
    String cursorJson,
    List<String> preparedXa,
    @Nullable String doubts,
    @Nullable String objectChangesJson) {

  /**
   * What all offsets of one run have in common.
   *
   * @param address is for diagnosis only
   * @param forced whether the task runs with {@code force=true}
   * @param databases the run's {@link DatabaseList} as JSON; empty if it has no {@code *}
   */
  record Writer(
      String stream, String serverUuid, String address, boolean forced, String databases) {}

  static final String FORCED = "forced";
  private static final String PREPARED_XA = "prepared_xa";
  private static final String DOUBTS = "doubts";
  private static final String OBJECT_CHANGES = "x-object_changes";
  private static final String DATABASES = "databases";
  private static final int VERSION = 2;

  /**
   * That of an offset with {@link #DATABASES}, whose wildcards a version 2 would take for names.
   */
  private static final int WILDCARD_VERSION = 3;

  private static final int MAX_ID_LENGTH = 64;
  private static final Set<String> FIELDS =
      Set.of(
          "v",
          "position",
          "server_uuid",
          "source_addr",
          "stream",
          "file",
          "file_created",
          "cursor",
          FORCED,
          PREPARED_XA,
          DOUBTS,
          DATABASES);
  private static final SecureRandom RANDOM = new SecureRandom();

  public static Map<String, ?> partition(String topic) {
    return Map.of("topic", topic);
  }

  /** An id for a stream or a run. */
  public static String newId() {
    return HexFormat.of().toHexDigits(RANDOM.nextLong()).substring(4);
  }

  static SourceOffset fresh(Position position, String serverUuid) {
    Writer writer = new Writer(newId(), serverUuid, "", false, "");
    return new SourceOffset(
        position, writer, null, 0, Json.write(Cursor.START), List.of(), null, null);
  }

  /** An offset without a stream id begins a new stream at its position. */
  public static SourceOffset decode(Map<String, ?> stored) {
    try {
      NewerFormat.requireAtMost(WILDCARD_VERSION, number(stored, "v", 0));
      if (number(stored, "v", 0) < 1) {
        throw new IllegalArgumentException("it has no version 'v'");
      }
      for (String field : stored.keySet()) {
        if (!FIELDS.contains(field) && !field.startsWith(NewerFormat.IGNORABLE_PREFIX)) {
          throw new IllegalArgumentException("it has the unknown field '" + field + "'");
        }
      }
      Writer writer = writerIn(stored);
      String file = text(stored, "file", "");
      SourceOffset offset =
          new SourceOffset(
              Position.parse(text(stored, "position", null)),
              writer,
              file.isEmpty() ? null : FilePosition.parse(file),
              number(stored, "file_created", 0),
              text(stored, "cursor", Json.write(Cursor.START)),
              Settings.entries(List.of(text(stored, PREPARED_XA, "").split(","))),
              doubtsIn(stored),
              stored.containsKey("stream") && stored.get(OBJECT_CHANGES) instanceof String json
                  ? json
                  : null);
      StoredDoubts.read(offset.doubts());
      offset.objectChanges();
      return offset.withCursor(offset.cursor());
    } catch (NewerFormat e) {
      throw e.refusal("The source offset");
    } catch (IllegalArgumentException e) {
      throw new Unresumable(
          "The source offset is unverifiable: %s. An offset needs at least {\"v\":1,\"position\":...,\"server_uuid\":...}. Correct it with PATCH /connectors/NAME/offsets."
              .formatted(e.getMessage()));
    }
  }

  private static Writer writerIn(Map<String, ?> stored) {
    String serverUuid = text(stored, "server_uuid", null);
    if (!serverUuid.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
      throw new IllegalArgumentException("its 'server_uuid' is no UUID");
    }
    String stream = text(stored, "stream", newId());
    if (stream.isEmpty() || stream.length() > MAX_ID_LENGTH) {
      throw new IllegalArgumentException("its 'stream' is no stream id");
    }
    String databases = text(stored, DATABASES, "");
    if (!databases.isEmpty()) {
      Json.read(databases, DatabaseList.class);
    }
    return new Writer(
        stream,
        serverUuid.toLowerCase(Locale.ROOT),
        text(stored, "source_addr", ""),
        field(stored, FORCED, Boolean.class, false),
        databases);
  }

  /** Connect drops an offset that holds anything but primitives, so it is flat and has no null. */
  public Map<String, ?> encode() {
    Map<String, Object> fields = new HashMap<>();
    fields.put("v", (long) VERSION);
    fields.put("position", position.toString());
    fields.put("server_uuid", writer.serverUuid());
    fields.put("source_addr", writer.address());
    fields.put("stream", writer.stream());
    fields.put("file", file == null ? "" : file.toString());
    fields.put("file_created", fileCreated);
    fields.put("cursor", cursorJson);
    fields.put(FORCED, writer.forced());
    if (!preparedXa.isEmpty()) {
      fields.put(PREPARED_XA, String.join(",", preparedXa));
    }
    if (doubts != null) {
      fields.put(DOUBTS, doubts);
    }
    if (objectChangesJson != null) {
      fields.put(OBJECT_CHANGES, objectChangesJson);
    }
    if (!writer.databases().isEmpty()) {
      fields.put("v", (long) WILDCARD_VERSION);
      fields.put(DATABASES, writer.databases());
    }
    return fields;
  }

  public Cursor cursor() {
    try {
      return Json.read(cursorJson, Cursor.class);
    } catch (NewerFormat e) {
      throw e;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("its 'cursor' cannot be read, as " + e.getMessage(), e);
    }
  }

  /** If the offset has none that fit its position, the source begins to watch here. */
  public ObjectChanges objectChanges() {
    ObjectChanges stored =
        objectChangesJson == null ? null : Json.read(objectChangesJson, ObjectChanges.class);
    return stored != null && position.contains(stored.since())
        ? stored
        : ObjectChanges.noneSince(position);
  }

  public String stream() {
    return writer.stream();
  }

  public String serverUuid() {
    return writer.serverUuid();
  }

  public SourceOffset at(Boundary next) {
    return new SourceOffset(
        next.position(),
        writer,
        next.file(),
        next.fileCreated(),
        cursorJson,
        next.preparedXa(),
        doubts,
        objectChangesJson);
  }

  /**
   * The same position on the given server. The binlog file is dropped if it is another server's.
   */
  public SourceOffset on(String uuid, String address) {
    return by(new Writer(stream(), uuid, address, writer.forced(), writer.databases()));
  }

  SourceOffset withForced(boolean force) {
    return by(new Writer(stream(), serverUuid(), writer.address(), force, writer.databases()));
  }

  /** Only an entry with a {@code *} can mean different things, so no other list is stored. */
  public SourceOffset withDatabases(DatabaseList list) {
    boolean starred = list.entries().stream().anyMatch(entry -> entry.contains("*"));
    String json = starred ? Json.write(list) : "";
    return by(new Writer(stream(), serverUuid(), writer.address(), writer.forced(), json));
  }

  private SourceOffset by(Writer next) {
    return next.serverUuid().equals(serverUuid())
        ? new SourceOffset(
            position, next, file, fileCreated, cursorJson, preparedXa, doubts, objectChangesJson)
        : new SourceOffset(
            position, next, null, 0, cursorJson, preparedXa, doubts, objectChangesJson);
  }

  public SourceOffset withCursor(Cursor cursor) {
    String json = Json.write(cursor);
    return new SourceOffset(
        position, writer, file, fileCreated, json, preparedXa, doubts, objectChangesJson);
  }

  public SourceOffset withDoubts(String next) {
    return new SourceOffset(
        position, writer, file, fileCreated, cursorJson, preparedXa, next, objectChangesJson);
  }

  public SourceOffset withObjectChanges(String json) {
    return new SourceOffset(
        position, writer, file, fileCreated, cursorJson, preparedXa, doubts, json);
  }

  /** Whether this offset belongs to the same stream as the stored one. */
  public boolean continues(Map<String, ?> stored) {
    return stream().equals(stored.get("stream"));
  }

  /** Returns null for an offset that was written by hand, or by a version that stored no doubts. */
  public static @Nullable String doubtsIn(Map<String, ?> stored) {
    return stored.get(DOUBTS) instanceof String doubts ? doubts : null;
  }

  /** Returns null if the offset has no list, or one that {@link #decode} will refuse. */
  public static @Nullable DatabaseList databasesIn(Map<String, ?> stored) {
    try {
      return stored.get(DATABASES) instanceof String json
          ? Json.read(json, DatabaseList.class)
          : null;
    } catch (IllegalArgumentException e) {
      return null;
    }
  }

  private static String text(Map<String, ?> stored, String name, @Nullable String fallback) {
    return field(stored, name, String.class, fallback);
  }

  private static long number(Map<String, ?> stored, String name, long fallback) {
    return stored.get(name) instanceof Integer small
        ? small
        : field(stored, name, Long.class, fallback);
  }

  private static <T> T field(
      Map<String, ?> stored, String name, Class<T> type, @Nullable T fallback) {
    Object value = stored.containsKey(name) ? stored.get(name) : fallback;
    if (!type.isInstance(value)) {
      throw new IllegalArgumentException(
          "its '%s' is missing or is no %s".formatted(name, type.getSimpleName()));
    }
    return type.cast(value);
  }
}
