package dev.lockstep.source.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PacketsTest {
  @ParameterizedTest
  @ValueSource(ints = {30, 300_000, 0xFFFFFD, 0xFFFFFE, 0xFFFFFF, 2 * 0xFFFFFF - 1})
  void readsEventsOnEitherSideOfThePacketLimit(int size) throws Exception {
    byte[] body = new byte[size - Event.HEADER - Event.CHECKSUM];
    new Random(size).nextBytes(body);
    FakeBinlog log = FakeBinlog.from(4, true).add(Event.ROWS_QUERY, 0, body).xid();
    ByteArrayOutputStream wire = new ByteArrayOutputStream();
    log.events.forEach(event -> send(event, wire));

    Packets packets = new Packets(new ByteArrayInputStream(wire.toByteArray()));

    for (byte[] sent : log.events) {
      Event read = packets.next();
      assertThat(Arrays.mismatch(read.bytes(), read.start(), read.end(), sent, 0, sent.length))
          .isEqualTo(-1);
    }
    assertThatThrownBy(packets::next).isInstanceOf(EOFException.class);
  }

  private static void send(byte[] event, ByteArrayOutputStream wire) {
    byte[] payload = new byte[1 + event.length];
    System.arraycopy(event, 0, payload, 1, event.length);
    for (int at = 0; at <= payload.length; at += Packets.LARGEST) {
      int length = Math.min(Packets.LARGEST, payload.length - at);
      wire.writeBytes(new byte[] {(byte) length, (byte) (length >> 8), (byte) (length >> 16), 0});
      wire.write(payload, at, length);
    }
  }
}
