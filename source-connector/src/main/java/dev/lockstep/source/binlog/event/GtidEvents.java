package dev.lockstep.source.binlog.event;

import dev.lockstep.common.position.GtidSet.Origin;
import dev.lockstep.common.value.ByteReader;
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
    return event.type() == Event.TAGGED_GTID
        ? tagged(event.body())
        : plain(event.body(), event.seconds());
  }

  private Gtid plain(ByteReader in, long seconds) {
    in.take(1); // flags
    Origin origin = origin(in.array(), in.take(UUID_BYTES), "");
    long number = in.unsigned(8);
    // Files that a server before 8.0 wrote have no commit time.
    if (in.remaining() < LOGICAL_CLOCK + TIMESTAMP_BYTES) {
      return new Gtid(origin, number, seconds * 1000);
    }
    in.take(LOGICAL_CLOCK);
    return new Gtid(origin, number, (in.unsigned(TIMESTAMP_BYTES) & TIMESTAMP_BITS) / 1000);
  }

  private Gtid tagged(ByteReader in) {
    in.varying(); // format version
    in.varying(); // size
    in.varying(); // the last field that a reader must know
    field(in, 0).varying(); // flags
    field(in, 1);
    byte[] uuid = new byte[UUID_BYTES];
    for (int i = 0; i < uuid.length; i++) {
      uuid[i] = (byte) in.varying();
    }
    long signed = field(in, 2).varying();
    String tag = in.utf8(field(in, 3).varying());
    field(in, 4).varying(); // last committed
    field(in, 5).varying(); // sequence number
    long micros = field(in, 6).varying();
    return new Gtid(origin(uuid, 0, tag), (signed >>> 1) ^ -(signed & 1), micros / 1000);
  }

  private static ByteReader field(ByteReader in, int id) {
    if (in.varying() != id) {
      throw ByteReader.damaged("its GTID lacks field " + id);
    }
    return in;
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
