package dev.lockstep.common.stream;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds messages without their optional parts. */
public final class Messages {
  private Messages() {}

  public static Message.Resume resume(
      Position position, String serverUuid, Position head, long topicEnd, TableFilter scope) {
    return new Message.Resume(position, serverUuid, head, topicEnd, scope, null);
  }

  public static Message.Heartbeat heartbeat(Position position, String serverUuid, long time) {
    return new Message.Heartbeat(position, serverUuid, time, null, null);
  }

  public static Message.Schemas schemas(
      List<Message.Schemas.Table> tables, boolean complete, TableFilter scope, boolean checksums) {
    return new Message.Schemas(
        tables, complete, scope, checksums, List.of(), false, null, List.of(), Map.of());
  }

  public static Message.Chunk chunk(
      TableId table, String fingerprint, KeyRange keys, List<Row> changedKeys, Position since) {
    return new Message.Chunk(table, fingerprint, keys, changedKeys, since, null, null);
  }

  public static Message.Checksum checksum(Message.Chunk chunk, Digest digest) {
    return new Message.Checksum(chunk, digest, null, null, false);
  }

  public static Message.Fragment fragment(
      int index, boolean last, @Nullable Position txn, byte[] data) {
    return new Message.Fragment(index, last, txn, data, null, false);
  }

  public static Message.Schemas.Table described(TableDefinition definition, long estimatedRows) {
    return new Message.Schemas.Table(definition, estimatedRows, null, null, null);
  }
}
