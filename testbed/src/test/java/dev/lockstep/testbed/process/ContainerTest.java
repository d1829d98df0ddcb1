package dev.lockstep.testbed.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContainerTest {
  @Test
  void takesAlongTheFilesThatItsOptionsName(@TempDir Path directory) throws IOException {
    Path ca = Files.createFile(directory.resolve("ca.pem"));
    assertThat(
            Container.filesNamedBy(
                List.of("--port=1", "--ssl-ca=" + ca, "--tmpdir=" + directory, "--skip-log-bin")))
        .containsExactly(ca);
  }
}
