package dev.lockstep.source.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.value.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class RowSpoolTest {
  @Test
  void givesEveryRowBackInSmallPartsAndLeavesNoFile(@TempDir Path directory) throws Exception {
    List<Row> rows = new ArrayList<>();
    for (long i = 0; i < 30_000; i++) {
      rows.add(new Row(Long.MIN_VALUE + i, null, "", "é😀\0" + i, new byte[] {(byte) i, -1}));
    }
    List<Row> back = new ArrayList<>();
    try (RowSpool spool = new RowSpool(directory, 0)) {
      for (Row row : rows) {
        spool.add(row);
      }
      spool.drain(
          part -> {
            assertThat(part.size()).isLessThan(10_000);
            back.addAll(part);
          });
    }

    assertThat(back).isEqualTo(rows);
    assertThat(directory).isEmptyDirectory();
  }

  /** The file has no name, so it is read through this process's own descriptor. */
  @Test
  @EnabledOnOs(OS.LINUX)
  void noValueIsReadableInTheFile(@TempDir Path directory) throws Exception {
    try (RowSpool spool = new RowSpool(directory, 0)) {
      for (int i = 0; i < 3_000; i++) {
        spool.add(new Row("confidential".repeat(100)));
      }
      assertThat(new String(Files.readAllBytes(descriptorIn(directory)), ISO_8859_1))
          .hasSizeGreaterThan(100_000)
          .matches(text -> !text.contains("confidential"), "holds no value in the clear");
    }
  }

  private static Path descriptorIn(Path directory) throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      for (Path descriptor : open.toList()) {
        try {
          if (Files.readSymbolicLink(descriptor).startsWith(directory.toRealPath())) {
            return descriptor;
          }
        } catch (NoSuchFileException e) {
          // Another thread has closed that one.
        }
      }
    }
    throw new AssertionError("No file is open in " + directory);
  }

  @Test
  void stopsBeforeTheDiskIsFull(@TempDir Path directory) throws IOException {
    try (RowSpool spool = new RowSpool(directory, Long.MAX_VALUE)) {
      spool.add(new Row(1L, new byte[2 << 20]));

      assertThatThrownBy(() -> spool.add(new Row(2L))).hasMessageContaining("nearly full");
    }
    assertThat(directory).isEmptyDirectory();
  }
}
