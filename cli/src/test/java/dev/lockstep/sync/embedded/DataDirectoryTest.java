package dev.lockstep.sync.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataDirectoryTest {
  @TempDir Path parent;

  @Test
  void isCreatedForItsUserAlone() throws IOException {
    try (DataDirectory directory = DataDirectory.lock(parent.resolve("a/data"))) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(directory.path())))
          .isEqualTo("rwx------");
      assertThat(directory.hasRun()).isFalse();
    }
  }

  @Test
  void refusesADirectoryThatOthersCanEnterAndLeavesItAsItIs() throws IOException {
    Files.setPosixFilePermissions(parent, PosixFilePermissions.fromString("rwx--x---"));
    assertThatThrownBy(() -> DataDirectory.lock(parent)).hasMessageContaining("chmod 700");
    assertThat(parent).isEmptyDirectory();
  }

  @Test
  void refusesAFile() throws IOException {
    Path file = Files.createFile(parent.resolve("data"));
    assertThatThrownBy(() -> DataDirectory.lock(file)).hasMessageContaining("is no directory");
  }

  @Test
  void hasOneHolderAtATimeUnderAnyName() throws IOException {
    Path path = parent.resolve("data");
    try (DataDirectory first = DataDirectory.lock(path)) {
      Path link = Files.createSymbolicLink(parent.resolve("link"), first.path());
      assertThatThrownBy(() -> DataDirectory.lock(link))
          .hasMessageContaining("Another lockstep sync");
    }
    DataDirectory.lock(path).close();
  }

  @Test
  void tellsTheWorkersAddressOnlyWhileItIsHeld() throws IOException {
    Path path = parent.resolve("data");
    RestAccess access = new RestAccess("http://127.0.0.1:1", "user:secret");
    Path leftByAKill = Files.createDirectory(parent.resolve("killed"));
    assertThat(DataDirectory.running(path)).isEmpty();
    try (DataDirectory directory = DataDirectory.lock(path)) {
      assertThat(DataDirectory.running(path)).isEmpty();
      directory.publish(access);
      assertThat(DataDirectory.running(path)).contains(access);
      Files.copy(path.resolve("sync.access"), leftByAKill.resolve("sync.access"));
    }
    assertThat(DataDirectory.running(path)).isEmpty();
    assertThat(DataDirectory.running(leftByAKill)).isEmpty();
  }
}
