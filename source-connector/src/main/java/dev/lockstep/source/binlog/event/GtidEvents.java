package dev.lockstep.source.binlog.event;

import dev.lockstep.common.position.GtidSet.Origin;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Decodes the events that open a group: plain, anonymous and tagged GTIDs. */
public final class GtidEvents {
  /** An anonymous group's origin is all zeros. */
  public record Gtid(Origin origin, long number, long commitMillis) {}

  private static final int UUID_BYTES = 16;
  private static final int LOGICAL_CLOCK = 1 + 8 + 8;
  private static final int TIMESTAMP_BYTES = 7;
  private static final long TIMESTAMP_BITS = (1L << 55) - 1;

  private final byte[] lastUuid = new byte[UUID_BYTES];
  private @Nullable Origin lastOrigin;

  public Gtid decode(Event event) {
    return event.type() == Event.TAGGED_GTID ? tagged(event) : plain(event);
  }

  private Gtid plain(Event event) {
    event.skip(1); // flags
    Origin origin = origin(event.bytes(), event.skip(UUID_BYTES), "");
    long number = event.fixed(8);
    // Files that a server before 8.0 wrote have no commit time.
    if (event.remaining() < LOGICAL_CLOCK + TIMESTAMP_BYTES) {
      return new Gtid(origin, number, event.seconds() * 1000);
    }
    event.skip(LOGICAL_CLOCK);
    return new Gtid(origin, number, (event.fixed(TIMESTAMP_BYTES) & TIMESTAMP_BITS) / 1000);
  }

  private Gtid tagged(Event event) {
    event.varying(); // format version
    event.varying(); // size
    event.varying(); // the last field that a reader must know
    field(event, 0).varying(); // flags
    field(event, 1);
    byte[] uuid = new byte[UUID_BYTES];
    for (int i = 0; i < uuid.length; i++) {
      uuid[i] = (byte) event.varying();
    }
    long signed = field(event, 2).varying();
    String tag = event.text(field(event, 3).varying());
    field(event, 4).varying(); // last committed
    field(event, 5).varying(); // sequence number
    long micros = field(event, 6).varying();
    return new Gtid(origin(uuid, 0, tag), (signed >>> 1) ^ -(signed & 1), micros / 1000);
  }

  private static Event field(Event event, int id) {
    if (event.varying() != id) {
      throw Event.damaged("its GTID lacks field " + id);
    }
    return event;
  }

  private Origin origin(byte[] bytes, int from, String tag) {
    if (lastOrigin == null
        || !lastOrigin.tag().equals(tag)
        || !Arrays.equals(lastUuid, 0, UUID_BYTES, bytes, from, from + UUID_BYTES)) {
      StringBuilder uuid =
          new StringBuilder(HexFormat.of().formatHex(bytes, from, from + UUID_BYTES));
      uuid.insert(20, '-').insert(16, '-').insert(12, '-').insert(8, '-');
      lastOrigin = new Origin(uuid.toString(), tag);
      System.arraycopy(bytes, from, lastUuid, 0, UUID_BYTES);
    }
    return lastOrigin;
  }
}
