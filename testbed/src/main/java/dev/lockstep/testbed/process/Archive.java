package dev.lockstep.testbed.process;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Other people's programs, which Maven fetches into the cache on first use. */
public final class Archive {
  private static final String POM =
      """
      <project>
        <modelVersion>4.0.0</modelVersion>
        <groupId>dev.lockstep</groupId><artifactId>fetch</artifactId><version>0</version>
        <dependencies><dependency>
          <groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>
          <exclusions>
            <exclusion><groupId>org.apache.kafka</groupId><artifactId>*</artifactId></exclusion>
          </exclusions>
        </dependency></dependencies>
      </project>
      """;

  private Archive() {}

  /** The directory that holds {@code group:artifact:version:type:classifier}, unpacked. */
  public static Path unpacked(String coordinates) {
    return fetch(coordinates, "unpack", "-Dartifact=" + coordinates);
  }

  /** A directory with the jar {@code group:artifact:version} and all it needs but Kafka's. */
  public static Path withDependencies(String coordinates) {
    return fetch(coordinates, "copy-dependencies", "-DincludeScope=runtime");
  }

  /** Makes such a jar and what it needs a plugin, in a directory for {@code plugin.path}. */
  public static void install(String coordinates, Path plugins) throws IOException {
    Path plugin = Files.createDirectories(plugins.resolve(coordinates.split(":")[1]));
    try (Stream<Path> jars = Files.list(withDependencies(coordinates))) {
      for (Path jar : jars.toList()) {
        Files.copy(jar, plugin.resolve(jar.getFileName()));
      }
    }
  }

  private static synchronized Path fetch(String coordinates, String goal, String option) {
    String[] parts = coordinates.split(":");
    Path home = Directories.cache().resolve(parts[1] + "-" + parts[2]);
    if (Files.isDirectory(home)) {
      return home;
    }
    try {
      Path partial =
          Files.createTempDirectory(Files.createDirectories(Directories.cache()), "partial");
      // Inside the checkout, so that its Maven settings apply.
      Path work = Directories.fresh("maven");
      String pom = POM.formatted(parts[0], parts[1], parts[2]);
      if (goal.equals("unpack")) {
        pom = pom.replaceAll("(?s)<dependencies>.*</dependencies>", "");
      }
      List<String> command =
          List.of(
              "mvn",
              "-B",
              "-q",
              "-f",
              Files.writeString(work.resolve("pom.xml"), pom).toString(),
              "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:" + goal,
              option,
              "-DoutputDirectory=" + partial);
      ProcessBuilder maven = new ProcessBuilder(command).directory(Directories.project().toFile());
      Child.start("Fetching " + coordinates, maven, work.resolve("maven.log")).awaitSuccess();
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
