package dev.lockstep.sync.disk;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StreamLogTest {
  @TempDir Path directory;

  @Test
  void findsTheSegmentsOfTopicsThatHaveARequestsTopic() throws IOException {
    write("shop-0/00000000000000001000.log", 5);
    write("shop-0/00000000000000000200.log", 30);
    write("shop-0/00000000000000000200.index", 1000);
    write("shop-0/00000000000000000000.log.deleted", 1000);
    write("shop.requests-0/00000000000000000000.log", 1000);
    write("deleted.requests-0/00000000000000000000.log", 1000);
    write("connect-offsets-0/00000000000000000000.log", 1000);

    List<StreamLog> streams = StreamLog.allIn(directory);

    assertThat(streams).extracting(StreamLog::topic).containsExactly("shop");
    assertThat(streams.get(0).start()).isEqualTo(200);
    assertThat(streams.get(0).bytes()).isEqualTo(35);
    assertThat(streams.get(0).bytesAfter(200)).isEqualTo(5);
  }

  private void write(String name, int bytes) throws IOException {
    Path file = directory.resolve(name);
    Files.createDirectories(file.getParent());
    Files.write(file, new byte[bytes]);
  }
}
