package dev.lockstep.testbed.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;

/**
 * Gives one server a file keyring. mysqld looks for the manifest beside its own executable, so the
 * server runs from a copy of that, and the installation stays as it is.
 */
final class Keyring {
  private static final String COMPONENT = "component_keyring_file";

  private Keyring() {}

  /** Makes {@code command} start the copy in {@code home}, which is set up on the first call. */
  static void install(Path home, List<String> command) {
    try {
      Path mysqld = Path.of(command.get(0)).toRealPath();
      Path base = mysqld.resolve("../..").normalize();
      Path copy = home.resolve("bin/mysqld");
      Path plugins = home.resolve("plugin");
      if (!Files.exists(copy)) {
        Files.createDirectories(copy.getParent());
        Files.copy(mysqld, copy, StandardCopyOption.COPY_ATTRIBUTES);
        Files.writeString(
            copy.resolveSibling("mysqld.my"), "{\"components\": \"file://" + COMPONENT + "\"}");
        Files.createSymbolicLink(home.resolve("lib"), base.resolve("lib"));
        Files.createDirectories(plugins);
        try (Stream<Path> components =
            Files.find(
                base.resolve("lib"),
                3,
                (path, attributes) ->
                    path.getFileName()
                        .toString()
                        .matches("(" + COMPONENT + "|component_reference_cache)\\.so"))) {
          for (Path component : components.toList()) {
            Files.copy(
                component,
                plugins.resolve(component.getFileName()),
                StandardCopyOption.REPLACE_EXISTING);
          }
        }
        Files.writeString(
            plugins.resolve(COMPONENT + ".cnf"),
            "{\"path\": \"%s\", \"read_only\": false}".formatted(home.resolve("keys")));
      }
      command.set(0, copy.toString());
      command.addAll(List.of("--basedir=" + base, "--plugin-dir=" + plugins));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
