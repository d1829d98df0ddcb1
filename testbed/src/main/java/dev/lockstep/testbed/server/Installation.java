package dev.lockstep.testbed.server;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** MySQL's programs on this machine. */
record Installation(Path mysqld, Path client, String version) {
  private static final Pattern VERSION = Pattern.compile("Ver (\\d+\\.\\d+\\.\\d+)");

  /** The user's own: in MYSQL_HOME, else on the PATH. */
  static Optional<Installation> own() {
    String home = System.getenv("MYSQL_HOME");
    if (home != null && !home.isBlank()) {
      Path bin = Path.of(home, "bin");
      return Optional.of(
          of(bin.resolve("mysqld"), bin.resolve("mysql"))
              .orElseThrow(
                  () ->
                      new IllegalStateException(
                          bin
                              + " lacks MySQL's mysqld and mysql (MariaDB is no substitute)."
                              + " Correct MYSQL_HOME, or unset it.")));
    }
    return onPath("mysqld").flatMap(server -> onPath("mysql").flatMap(c -> of(server, c)));
  }

  /** This version in the user's cache, installed first if micromamba is there to do it. */
  static synchronized Optional<Installation> cached(String version) {
    Path prefix = Directories.cache().resolve("mysql-" + version);
    Path mysqld = prefix.resolve("bin/mysqld");
    Path client = prefix.resolve("bin/mysql");
    Path unfinished = Directories.cache().resolve("mysql-" + version + ".unfinished");
    try (FileChannel lock = open("mysql-" + version + ".lock")) {
      lock.lock();
      if (Files.exists(unfinished) || !Files.exists(mysqld) || !Files.exists(client)) {
        Optional<Path> micromamba = onPath("micromamba");
        if (micromamba.isEmpty()) {
          return Optional.empty();
        }
        System.err.println("Installing MySQL " + version + " into " + prefix + ", once.");
        Files.writeString(unfinished, "");
        Directories.delete(prefix);
        List<String> command = new ArrayList<>(List.of(micromamba.get().toString(), "create"));
        command.addAll(List.of("-y", "-p", prefix.toString(), "-c", "conda-forge"));
        command.addAll(List.of("mysql-server=" + version, "mysql-client=" + version));
        run("micromamba", command);
        Files.delete(unfinished);
      }
      return Optional.of(new Installation(mysqld, client, version));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The start of every mysqld command line. */
  List<String> command(Path data) {
    // Under --no-defaults, mysqld would also ignore what SET PERSIST has stored.
    List<String> command =
        new ArrayList<>(
            List.of(mysqld.toString(), "--defaults-file=/dev/null", "--datadir=" + data));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--user=root");
    }
    return command;
  }

  /** Makes a data directory that holds the accounts, and no binlog or server uuid. */
  void initialize(Path data, List<String> options) {
    try {
      Path accounts = Directories.fresh("accounts").resolve("accounts.sql");
      Files.writeString(accounts, Account.script());
      List<String> command = command(data);
      command.addAll(options);
      command.addAll(
          List.of(
              "--initialize-insecure",
              "--loose-innodb-redo-log-capacity=8M",
              "--innodb-flush-log-at-trx-commit=0",
              "--innodb-log-writer-threads=OFF",
              "--init-file=" + accounts));
      run("mysqld-initialize", command);
      Files.delete(data.resolve("auto.cnf"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** An initialized data directory to copy, shared by all of this user's runs. */
  Path template() {
    String name = "data-%s-%08x".formatted(version, (mysqld + Account.script()).hashCode());
    Path template = Directories.cache().resolve(name);
    // A file lock is held by a whole JVM, so its threads take turns first.
    synchronized (Installation.class) {
      try (FileChannel lock = open(name + ".lock")) {
        lock.lock();
        if (!Files.exists(template)) {
          Path unfinished = template.resolveSibling(name + ".unfinished");
          Directories.delete(unfinished);
          initialize(unfinished, List.of());
          Files.move(unfinished, template);
        }
        return template;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static FileChannel open(String lockName) throws IOException {
    return FileChannel.open(
        Files.createDirectories(Directories.cache()).resolve(lockName), CREATE, WRITE);
  }

  private static Optional<Installation> of(Path mysqld, Path client) {
    if (!Files.isExecutable(mysqld) || !Files.isExecutable(client)) {
      return Optional.empty();
    }
    String banner = run("mysqld-version", List.of(mysqld.toString(), "--no-defaults", "--version"));
    Matcher version = VERSION.matcher(banner);
    return banner.contains("MariaDB") || !version.find()
        ? Optional.empty()
        : Optional.of(new Installation(mysqld, client, version.group(1)));
  }

  private static Optional<Path> onPath(String program) {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(directory -> Path.of(directory, program).toAbsolutePath())
        .filter(Files::isExecutable)
        .findFirst();
  }

  private static String run(String name, List<String> command) {
    Child child = Child.start(name, command, Directories.fresh(name).resolve("output.log"));
    child.awaitSuccess();
    return child.log();
  }
}
