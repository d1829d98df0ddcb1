package dev.lockstep.source.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.value.Row;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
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

  @Test
  void stopsBeforeTheDiskIsFull(@TempDir Path directory) throws IOException {
    try (RowSpool spool = new RowSpool(directory, Long.MAX_VALUE)) {
      spool.add(new Row(1L, new byte[2 << 20]));

      assertThatThrownBy(() -> spool.add(new Row(2L))).hasMessageContaining("nearly full");
    }
    assertThat(directory).isEmptyDirectory();
  }
}
