package dev.lockstep.testbed.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The demo's command line. */
record Options(boolean keep, boolean cutover, List<Path> dump) {
  static Options parse(List<String> arguments) {
    boolean keep = false;
    boolean cutover = false;
    boolean loading = false;
    List<Path> dump = new ArrayList<>();
    for (String argument : arguments) {
      if (argument.equals("--keep")) {
        keep = true;
      } else if (argument.equals("--cutover")) {
        cutover = true;
      } else if (argument.equals("--load")) {
        loading = true;
      } else if (loading && !argument.startsWith("--")) {
        dump.addAll(files(Path.of(argument)));
      } else {
        throw new IllegalArgumentException("Unknown argument " + argument + ".");
      }
    }
    if (loading && dump.isEmpty()) {
      throw new IllegalArgumentException("--load needs SQL files, or a directory of them.");
    }
    return new Options(keep, cutover, dump);
  }

  private static List<Path> files(Path path) {
    if (!Files.isReadable(path)) {
      throw new IllegalArgumentException("Cannot read " + path + ".");
    }
    if (!Files.isDirectory(path)) {
      return List.of(path);
    }
    try (Stream<Path> files = Files.list(path)) {
      return files
          .filter(file -> file.toString().endsWith(".sql"))
          .sorted()
          .sorted(Comparator.comparing(file -> !file.getFileName().toString().contains("schema")))
          .toList();
    } catch (IOException e) {
      throw new IllegalArgumentException("Cannot list " + path + ".", e);
    }
  }
}
