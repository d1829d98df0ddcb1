package dev.lockstep.source.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.value.Row;
import dev.lockstep.common.wire.CopiedRows;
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
  void givesEveryPartBackInOrderAndLeavesNoFile(@TempDir Path directory) throws Exception {
    List<Row> rows = new ArrayList<>();
    List<Row> back = new ArrayList<>();
    try (RowSpool spool = new RowSpool(directory, 0)) {
      for (long i = 0; i < 30_000; i++) {
        Row row = new Row(Long.MIN_VALUE + i, null, "", "é😀\0" + i, new byte[] {(byte) i, -1});
        rows.add(i % 2 == 0 ? row : new Row(row.get(4)));
        spool.add(
            i % 2 == 0 ? new CopiedRows.Single(row) : new CopiedRows.Packed((byte[]) row.get(4)));
        // The outlet has room at first, and again once parts have gone to the file.
        boolean room = i < 100 || i > 29_000;
        spool.offerTo(part -> room && back.add(asRow(part)));
      }
      assertThat(back).hasSize(100);
      spool.drain(part -> back.add(asRow(part)));
    }
    assertThat(back).isEqualTo(rows);
    assertThat(directory).isEmptyDirectory();
  }

  private static Row asRow(CopiedRows part) {
    return part instanceof CopiedRows.Single single
        ? single.row()
        : new Row((Object) ((CopiedRows.Packed) part).pack());
  }

  /** The file has no name, so it is read through this process's own descriptor. */
  @Test
  @EnabledOnOs(OS.LINUX)
  void noValueIsReadableInTheFile(@TempDir Path directory) throws Exception {
    try (RowSpool spool = new RowSpool(directory, 0)) {
      for (int i = 0; i < 3_000; i++) {
        spool.add(new CopiedRows.Single(new Row("confidential".repeat(100))));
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
      spool.add(new CopiedRows.Single(new Row(1L, new byte[2 << 20])));

      assertThatThrownBy(() -> spool.add(new CopiedRows.Single(new Row(2L))))
          .hasMessageContaining("nearly full");
    }
    assertThat(directory).isEmptyDirectory();
  }
}
