package dev.lockstep.common.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One kind of stored thing, in the files of a module's {@code golden} folder. That has a folder for
 * each format version, and each line of a file is one stored value.
 *
 * @param glob matches the names of this kind's files
 */
public record Golden(String glob, Rewriter rewriter) {
  private static final Path ROOT = Path.of("src/test/resources/golden");
  private static final Path REWRITTEN = Path.of("target/golden");
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Reads a stored value with today's code, and writes it again. */
  public interface Rewriter {
    String rewrite(String stored) throws IOException;
  }

  public static Golden of(String glob, Class<?> type) {
    return new Golden(glob, stored -> Json.write(Json.read(stored, type)));
  }

  /** The name begins with its folder, as in {@code v2/checkpoint.json}. */
  public static String text(String name) throws IOException {
    return Files.readString(ROOT.resolve(name)).strip();
  }

  public static <T> T open(String name, Class<T> type) throws IOException {
    return Json.read(text(name), type);
  }

  /** Every version's values lose no field when they are read. They may gain some. */
  public void assertReadWhole() throws IOException {
    assertThat(files()).as(glob).isNotEmpty();
    for (Path file : files()) {
      for (String stored : Files.readAllLines(file)) {
        assertHolds(
            JSON.readTree(rewriter.rewrite(stored)), JSON.readTree(stored), file.toString());
      }
    }
  }

  /**
   * Today's version has files, and today's code writes exactly those. It first leaves every file,
   * as today's code writes it, in {@code target/golden}, from where a new version's folder is made.
   */
  public void assertWrittenAs(int version) throws IOException {
    for (Path file : files()) {
      Files.write(Files.createDirectories(REWRITTEN).resolve(file.getFileName()), rewritten(file));
    }
    Path folder = ROOT.resolve("v" + version);
    List<Path> current = files().stream().filter(file -> file.startsWith(folder)).toList();
    assertThat(current)
        .as("%s has no %s. Copy them from %s, and add the new fields.", folder, glob, REWRITTEN)
        .isNotEmpty();
    for (Path file : current) {
      for (String stored : Files.readAllLines(file)) {
        assertThat(JSON.readTree(rewriter.rewrite(stored)))
            .as("Today's code does not write %s. A changed format needs a new version.", file)
            .isEqualTo(JSON.readTree(stored));
      }
    }
  }

  private List<String> rewritten(Path file) throws IOException {
    List<String> lines = new ArrayList<>();
    for (String stored : Files.readAllLines(file)) {
      lines.add(rewriter.rewrite(stored));
    }
    return lines;
  }

  /** The oldest version's first. */
  private List<Path> files() throws IOException {
    PathMatcher matcher = ROOT.getFileSystem().getPathMatcher("glob:" + glob);
    try (Stream<Path> all = Files.walk(ROOT)) {
      return all.filter(file -> matcher.matches(file.getFileName())).sorted().toList();
    }
  }

  /** It looks into strings that hold JSON, and passes over the version number {@code v}. */
  static void assertHolds(JsonNode actual, JsonNode stored, String path) throws IOException {
    if (stored.isObject()) {
      for (Map.Entry<String, JsonNode> field : stored.properties()) {
        if (!field.getKey().equals("v")) {
          assertHolds(actual.path(field.getKey()), field.getValue(), path + "." + field.getKey());
        }
      }
    } else if (stored.isArray() && stored.size() == actual.size()) {
      for (int i = 0; i < stored.size(); i++) {
        assertHolds(actual.path(i), stored.get(i), path + "." + i);
      }
    } else if (stored.asText().startsWith("{\"")) {
      assertHolds(JSON.readTree(actual.asText()), JSON.readTree(stored.asText()), path);
    } else {
      assertThat(actual.toString()).as(path).isEqualTo(stored.toString());
    }
  }
}
