package dev.lockstep.testbed.process;

import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Volume;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.MountableFile;

/** A server in a Docker container, with its data in a volume that outlives the container. */
public final class Container implements Running {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final GenericContainer<?> container;

  private Container(GenericContainer<?> container) {
    this.container = container;
  }

  /** Whether {@code -Dcontainers=true} asks for containers even where processes would do. */
  public static boolean isAskedFor() {
    return Boolean.getBoolean("containers");
  }

  public static boolean engineAnswers() {
    return DockerClientFactory.instance().isDockerAvailable();
  }

  /** Creates a volume, labelled so that Testcontainers removes it when this JVM ends. */
  public static Bind volume(String mountPoint) {
    String name = "lockstep-" + UUID.randomUUID();
    Map<String, String> labels = new HashMap<>(DockerClientFactory.DEFAULT_LABELS);
    labels.put(DockerClientFactory.TESTCONTAINERS_SESSION_ID_LABEL, DockerClientFactory.SESSION_ID);
    DockerClientFactory.lazyClient().createVolumeCmd().withName(name).withLabels(labels).exec();
    return new Bind(name, new Volume(mountPoint));
  }

  /** Starts the container with one port, the same inside and on this machine's loopback. */
  public static Container start(GenericContainer<?> container, int port, Bind volume) {
    return start(container, List.of(port), volume);
  }

  /** The same with several ports. */
  public static Container start(GenericContainer<?> container, List<Integer> ports, Bind volume) {
    container.withExposedPorts(ports.toArray(Integer[]::new)).withStartupTimeout(PATIENCE);
    for (Path file : filesNamedBy(List.of(container.getCommandParts()))) {
      // Readable by all, since the server does not run as root.
      container.withCopyFileToContainer(MountableFile.forHostPath(file, 0444), file.toString());
    }
    container.withCreateContainerCmdModifier(
        create -> {
          HostConfig host = Objects.requireNonNull(create.getHostConfig());
          host.withBinds(volume);
          host.withPortBindings(
              ports.stream()
                  .map(port -> PortBinding.parse(Ports.HOST + ":" + port + ":" + port))
                  .toList());
        });
    container.start();
    return new Container(container);
  }

  /**
   * This machine's files in options such as {@code --ssl-ca=FILE}, which the container needs too.
   */
  static List<Path> filesNamedBy(List<String> command) {
    return command.stream()
        .filter(option -> option.contains("=/"))
        .map(option -> Path.of(option.substring(option.indexOf("=/") + 1)))
        .filter(Files::isRegularFile)
        .toList();
  }

  @Override
  public void awaitReady(BooleanSupplier ready) {
    await()
        .atMost(PATIENCE)
        .failFast(
            () -> {
              if (!container.isRunning()) {
                throw new IllegalStateException("The container ended:\n" + container.getLogs());
              }
            })
        .until(ready::getAsBoolean);
  }

  @Override
  public long pid() {
    throw new UnsupportedOperationException("A server in a container has no local process id");
  }

  @Override
  public void kill() {
    container.stop();
  }

  @Override
  public void stop() {
    if (container.isRunning()) {
      DockerClientFactory.lazyClient()
          .stopContainerCmd(container.getContainerId())
          .withTimeout((int) PATIENCE.toSeconds())
          .exec();
    }
    container.stop();
  }
}
