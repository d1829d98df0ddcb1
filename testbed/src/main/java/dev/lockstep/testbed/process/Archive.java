package dev.lockstep.testbed.process;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Other people's programs, which Maven fetches on first use. */
public final class Archive {
  private Archive() {}

  /** The directory that holds {@code group:artifact:version:type:classifier}, unpacked. */
  public static synchronized Path unpacked(String coordinates) {
    String[] parts = coordinates.split(":");
    Path home = Directories.cache().resolve(parts[1] + "-" + parts[2]);
    if (Files.isDirectory(home)) {
      return home;
    }
    try {
      Path partial =
          Files.createTempDirectory(Files.createDirectories(Directories.cache()), "partial");
      Path logs = Directories.fresh("maven");
      List<String> command =
          List.of(
              "mvn",
              "-B",
              "-q",
              "-N",
              "dependency:unpack",
              "-Dartifact=" + coordinates,
              "-DoutputDirectory=" + partial,
              "-Dmdep.overWriteReleases=true");
      ProcessBuilder maven = new ProcessBuilder(command).directory(Directories.project().toFile());
      Child.start("Fetching " + coordinates, maven, logs.resolve("maven.log")).awaitSuccess();
      // Another JVM may have been quicker.
      if (!partial.toFile().renameTo(home.toFile())) {
        Directories.delete(partial);
      }
      return home;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
