package dev.lockstep.testbed.cases;

import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One file of {@code cases/}, whose README gives the format. */
public record SqlCase(String name, Optional<String> refusal, String copied, String streamed) {
  private static final Pattern EXPECT =
      Pattern.compile("(?m)^-- expect: (?:same|aside .+|refuse (.+))$");

  /** The files that match {@code -Dcases=GLOB}, with or without their extension; else all. */
  public static List<SqlCase> selected() throws IOException {
    String glob = System.getProperty("cases", "*").replaceFirst("\\.sql$", "") + ".sql";
    Path directory = Directories.project().resolve("testbed/src/test/resources/cases");
    List<SqlCase> cases = new ArrayList<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, glob)) {
      for (Path file : files) {
        cases.add(read(file));
      }
    }
    if (cases.isEmpty()) {
      throw new IllegalArgumentException("No file in " + directory + " matches " + glob);
    }
    cases.sort(Comparator.comparing(SqlCase::name));
    return cases;
  }

  private static SqlCase read(Path file) throws IOException {
    String text = Files.readString(file);
    String[] halves = text.split("(?m)^-- stream$", -1);
    Matcher expect = EXPECT.matcher(text);
    if (halves.length != 2 || !expect.find()) {
      throw new IllegalArgumentException(file + " needs an '-- expect:' and one '-- stream' line");
    }
    String name = file.getFileName().toString().replace(".sql", "");
    return new SqlCase(name, Optional.ofNullable(expect.group(1)), halves[0], halves[1]);
  }

  /** The tables that its DDL may have copied again. */
  List<String> copiedAgain() {
    return header("copied again: ").flatMap(line -> Stream.of(line.split(", "))).toList();
  }

  /** The table that may end set aside. */
  public Optional<String> aside() {
    return header("expect: aside ").findFirst();
  }

  /** A pattern for the tables that the source leaves out. */
  public Optional<String> excluded() {
    return header("exclude: ").findFirst();
  }

  boolean comparesStoredOnly() {
    return header("compare: stored").findAny().isPresent();
  }

  /** Those of the connector {@code source} or {@code sink}. */
  public Map<String, String> settings(String connector) {
    return header(connector + ": ")
        .map(line -> line.split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
  }

  /** Whether the table must end equal. */
  boolean compares(String table) {
    return excluded().filter(table::matches).isEmpty() && aside().filter(table::equals).isEmpty();
  }

  private Stream<String> header(String start) {
    return copied
        .lines()
        .filter(line -> line.startsWith("-- " + start))
        .map(line -> line.substring(start.length() + 3));
  }

  /** Ends its database's name, so that an error about a table shows the case. */
  public String suffix() {
    return "_" + name.replaceAll("\\W", "_");
  }
}
