package dev.lockstep.source.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.protocol.a.NativePacketPayload;
import dev.lockstep.common.position.FilePosition;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class DumpRequestTest {
  @Test
  void namesAFileInUtf8() {
    assertThat(request(new FilePosition("é.000001", 300)))
        .isEqualTo("12" + "2c010000" + "0000" + "07000000" + "c3a92e303030303031");
  }

  @Test
  void reachesAnOffsetPast4GiBFromTheStartOfItsFile() {
    assertThat(request(new FilePosition("b.000001", (1L << 32) + 300))).startsWith("1204000000");
  }

  private static String request(FilePosition from) {
    NativePacketPayload packet = DumpRequest.of(from, 7);
    return HexFormat.of().formatHex(packet.getByteBuffer(), 0, packet.getPosition());
  }
}
