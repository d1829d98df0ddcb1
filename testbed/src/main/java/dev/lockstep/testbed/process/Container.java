package dev.lockstep.testbed.process;

import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Volume;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;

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
    container.withExposedPorts(port).withStartupTimeout(PATIENCE);
    container.withCreateContainerCmdModifier(
        create -> {
          HostConfig host = Objects.requireNonNull(create.getHostConfig());
          host.withBinds(volume);
          host.withPortBindings(PortBinding.parse(Ports.HOST + ":" + port + ":" + port));
        });
    container.start();
    return new Container(container);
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
