package dev.lockstep.testbed.bench;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Makes a server wait a millisecond for each page that it reads, from {@link #begin} on. It needs
 * Linux and a C compiler.
 */
final class SlowDisk {
  private static final String SOURCE =
      """
      #define _GNU_SOURCE
      #include <sys/syscall.h>
      #include <unistd.h>

      ssize_t pread(int file, void *buffer, size_t bytes, off_t offset) {
        if (bytes == 16384 && access(FLAG, F_OK) == 0) usleep(1000);
        return syscall(SYS_pread64, file, buffer, bytes, offset);
      }
      ssize_t pread64(int, void *, size_t, off_t) __attribute__((alias("pread")));
      """;

  private final Path directory = Directories.fresh("disk");
  private final Path flag = directory.resolve("slow");
  private final Path library = directory.resolve("slow.so");

  SlowDisk() throws IOException {
    Path source = Files.writeString(directory.resolve("slow.c"), SOURCE);
    Child.start(
            "cc",
            List.of(
                "cc",
                "-shared",
                "-fPIC",
                "-DFLAG=\"" + flag + "\"",
                "-o",
                library.toString(),
                source.toString()),
            directory.resolve("cc.log"))
        .awaitSuccess();
  }

  /** For a server whose buffer pool holds a small part of the tables. */
  List<String> options() {
    return List.of(
        "--innodb-buffer-pool-size=24M",
        "--innodb-buffer-pool-chunk-size=8M",
        MySqlServer.PRELOAD + library);
  }

  void begin() throws IOException {
    Files.createFile(flag);
  }

  void end() throws IOException {
    Files.delete(flag);
  }
}
