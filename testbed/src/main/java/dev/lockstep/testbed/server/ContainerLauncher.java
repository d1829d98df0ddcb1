package dev.lockstep.testbed.server;

import static java.util.Objects.requireNonNull;

import com.github.dockerjava.api.model.Bind;
import dev.lockstep.testbed.process.Container;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.utility.MountableFile;

/** mysqld from MySQL's official image. */
final class ContainerLauncher implements Launcher {
  private final String version;
  private final Bind data = Container.volume("/var/lib/mysql");
  private @Nullable GenericContainer<?> container;
  private @Nullable Container running;

  ContainerLauncher(String version) {
    this.version = version;
  }

  @Override
  public void start(int port, List<String> options, BooleanSupplier ready) {
    List<String> command = new ArrayList<>(options);
    command.add("--port=" + port);
    GenericContainer<?> created = new GenericContainer<>("mysql:" + version);
    created.setCommand(command.toArray(String[]::new));
    created.addEnv("MYSQL_ALLOW_EMPTY_PASSWORD", "yes");
    created.addEnv("MYSQL_INITDB_SKIP_TZINFO", "yes");
    created.withCopyToContainer(
        Transferable.of("SET sql_log_bin = 0;\n" + Account.script()),
        "/docker-entrypoint-initdb.d/accounts.sql");
    container = created;
    running = Container.start(created, port, data);
    running.awaitReady(ready);
  }

  @Override
  public void client(int port, List<String> arguments, Path input) {
    String inside = "/tmp/" + UUID.randomUUID() + ".sql";
    requireNonNull(container).copyFileToContainer(MountableFile.forHostPath(input), inside);
    List<String> command = new ArrayList<>(List.of("sh", "-c", "mysql \"$@\" < \"$0\"", inside));
    command.addAll(arguments);
    try {
      ExecResult result = container.execInContainer(command.toArray(String[]::new));
      if (result.getExitCode() != 0) {
        throw new IllegalStateException("mysql failed: " + result.getStderr());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting for mysql", e);
    }
  }

  @Override
  public String clientProgram() {
    return "docker exec -it " + requireNonNull(container).getContainerName() + " mysql";
  }

  @Override
  public void kill() {
    if (running != null) {
      running.kill();
    }
  }

  @Override
  public void stop() {
    requireNonNull(running).stop();
  }

  @Override
  public long pid() {
    return requireNonNull(running).pid();
  }

  @Override
  public Path dataDirectory() {
    throw new UnsupportedOperationException("A container's data directory is not on this machine");
  }

  @Override
  public void close() {
    kill();
  }
}
