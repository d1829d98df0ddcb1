package dev.lockstep.testbed.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher's class archives, with a script in the place of the JVM. */
class LauncherTest {
  private static final String USES_ARCHIVE = "-XX:SharedArchiveFile=";
  private static final String RECORDS_CLASSES = "-XX:DumpLoadedClassList=";

  /** It prints its arguments, and writes the files that the JVM would. */
  private static final String JAVA =
      """
      #!/bin/sh
      echo "$*"
      for argument; do
        case "$1 $argument $*" in
          *--help) ;;
          "$1 -XX:DumpLoadedClassList="*)
            printf 'com/mysql/cj/jdbc/ConnectionImpl\\ncom/mysq' >"${argument#*=}" ;;
          "-Xshare:dump -XX:SharedClassListFile="*) list=${argument#*=} ;;
          "-Xshare:dump -XX:SharedArchiveFile="*) cp "$list" "${argument#*=}" ;;
        esac
      done
      """;

  private Path home;
  private Path cache;

  @BeforeEach
  void install(@TempDir Path directory) throws IOException {
    home = directory.resolve("an installation");
    cache = directory.resolve("a cache");
    Files.createDirectories(home.resolve("bin"));
    Files.createDirectories(home.resolve("lib"));
    Files.writeString(home.resolve("lib/one.jar"), "classes");
    Files.copy(
        Directories.project().resolve("cli/src/dist/lockstep"), home.resolve("bin/lockstep"));
    Files.setPosixFilePermissions(
        Files.writeString(home.resolve("bin/java"), JAVA),
        PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void laterRunsUseTheWholeLinesThatTheFirstRecorded() throws Exception {
    assertThat(run("status")).contains(RECORDS_CLASSES).doesNotContain(USES_ARCHIVE);
    Path archive = awaitArchives().get(0);
    assertThat(archive).hasContent("com/mysql/cj/jdbc/ConnectionImpl");
    assertThat(run("diff")).contains(USES_ARCHIVE + archive).doesNotContain(RECORDS_CLASSES);
  }

  @Test
  void changedJarsGetANewArchiveInPlaceOfTheOld() throws Exception {
    run("status");
    Path old = awaitArchives().get(0);
    Files.writeString(home.resolve("lib/one.jar"), "other classes");
    assertThat(run("status")).doesNotContain(USES_ARCHIVE);
    assertThat(awaitArchives()).hasSize(1).doesNotContain(old);
  }

  @Test
  void aRunThatReachedNoServerMakesNoArchive() throws Exception {
    run("--help");
    assertThat(awaitArchives()).isEmpty();
  }

  @Test
  void runsSilentlyWhereItCanHaveNoCache() throws Exception {
    Files.writeString(cache, "no directory");
    assertThat(run("status")).hasLineCount(1).doesNotContain(USES_ARCHIVE, RECORDS_CLASSES);
  }

  private String run(String command) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder("sh", home.resolve("bin/lockstep").toString(), command)
            .redirectErrorStream(true);
    builder.environment().put("JAVA_HOME", home.toString());
    builder.environment().put("XDG_CACHE_HOME", cache.toString());
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).isZero();
    return output;
  }

  /** Waits until no draft is left. */
  private List<Path> awaitArchives() throws IOException {
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> cached().stream().allMatch(file -> file.toString().endsWith(".jsa")));
    return cached();
  }

  private List<Path> cached() throws IOException {
    try (Stream<Path> files = Files.list(cache.resolve("lockstep/classes"))) {
      return files.toList();
    }
  }
}
