package dev.lockstep.testbed.process;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Where the testbed finds the build's output and keeps its own files. */
public final class Directories {
  private static final AtomicInteger COUNT = new AtomicInteger();
  private static final String RUN =
      DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss-")
              .withZone(ZoneId.systemDefault())
              .format(Instant.ofEpochMilli(ManagementFactory.getRuntimeMXBean().getStartTime()))
          + ProcessHandle.current().pid();

  private Directories() {}

  /** The checkout that this class was built in. */
  public static Path project() {
    String location =
        Directories.class.getProtectionDomain().getCodeSource().getLocation().toString();
    for (Path at = Path.of(URI.create(location)); at != null; at = at.getParent()) {
      if (Files.exists(at.resolve("testbed/pom.xml"))) {
        return at;
      }
    }
    throw new IllegalStateException("The testbed runs only inside its checkout, not " + location);
  }

  /** What outlives a checkout: installed servers and their empty data directories. */
  public static Path cache() {
    String base = System.getenv("XDG_CACHE_HOME");
    return base == null || base.isBlank()
        ? Path.of(System.getProperty("user.home"), ".cache", "lockstep")
        : Path.of(base, "lockstep");
  }

  /** This JVM's servers keep their data here, and leave their logs. */
  public static Path run() {
    return project().resolve("testbed/target/runs").resolve(RUN);
  }

  /** A new directory in {@link #run()}. */
  public static Path fresh(String kind) {
    try {
      return Files.createDirectories(run().resolve(kind + "-" + COUNT.incrementAndGet()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void copy(Path from, Path to) {
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.toList()) {
        Files.copy(path, to.resolve(from.relativize(path)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void delete(Path tree) {
    if (!Files.exists(tree)) {
      return;
    }
    try (Stream<Path> paths = Files.walk(tree)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(path);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
