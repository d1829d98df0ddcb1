package dev.lockstep.testbed.server;

import static java.util.Objects.requireNonNull;

import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** mysqld as a child process. */
final class LocalLauncher implements Launcher {
  private final Installation installation;
  private final Path directory = Directories.fresh("mysql");
  private volatile @Nullable Child child;

  LocalLauncher(Installation installation) {
    this.installation = installation;
  }

  @Override
  public void start(int port, List<String> options, BooleanSupplier ready) {
    if (!Files.exists(dataDirectory())) {
      createData(options);
    }
    List<String> command = installation.command(dataDirectory());
    // No socket file: its path may be only about 100 bytes long, and every client uses TCP.
    command.addAll(List.of("--port=" + port, "--bind-address=" + Ports.HOST, "--socket="));
    command.addAll(options);
    if (command.remove(MySqlServer.KEYRING)) {
      Keyring.install(directory.resolve("keyring"), command);
    }
    ProcessBuilder mysqld = new ProcessBuilder(command);
    for (String option : options) {
      if (option.startsWith(MySqlServer.PRELOAD)) {
        command.remove(option);
        mysqld.environment().put("LD_PRELOAD", option.substring(MySqlServer.PRELOAD.length()));
      }
    }
    Child started = Child.start("mysqld", mysqld, directory.resolve("mysqld.log"));
    child = started;
    started.awaitReady(ready);
  }

  private void createData(List<String> options) {
    List<String> fixedAtBirth =
        options.stream()
            .filter(o -> o.matches("--(lower.case.table.names|innodb.page.size)=.*"))
            .toList();
    if (fixedAtBirth.isEmpty()) {
      Directories.copy(installation.template(), dataDirectory());
    } else {
      installation.initialize(dataDirectory(), fixedAtBirth);
    }
  }

  @Override
  public void client(int port, List<String> arguments, Path input) {
    List<String> command = new ArrayList<>(List.of(installation.client().toString()));
    command.addAll(List.of("--no-defaults", "--host=" + Ports.HOST, "--port=" + port));
    command.addAll(arguments);
    Path scratch = Directories.fresh("client");
    ProcessBuilder builder = new ProcessBuilder(command).redirectInput(input.toFile());
    Child.start("mysql", builder, scratch.resolve("mysql.log")).awaitSuccess();
    Directories.delete(scratch);
  }

  @Override
  public String clientProgram() {
    return installation.client().toString();
  }

  @Override
  public void kill() {
    if (child != null) {
      child.kill();
    }
  }

  @Override
  public void stop() {
    requireNonNull(child).stop();
  }

  @Override
  public long pid() {
    return requireNonNull(child).pid();
  }

  @Override
  public Path dataDirectory() {
    return directory.resolve("data");
  }

  @Override
  public void close() {
    kill();
    Directories.delete(dataDirectory());
  }
}
