package dev.lockstep.testbed.cases;

import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One file of {@code cases/}, whose README gives the format. */
record SqlCase(String name, Optional<String> refusal, String copied, String streamed) {
  private static final Pattern EXPECT = Pattern.compile("(?m)^-- expect: (?:same|refuse (.+))$");

  private static final Pattern COPIED_AGAIN = Pattern.compile("(?m)^-- copied again: (.+)$");

  /** The files that match {@code -Dcases=GLOB}, with or without their extension; else all. */
  static List<SqlCase> selected() throws IOException {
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
    Matcher line = COPIED_AGAIN.matcher(copied);
    return line.find() ? List.of(line.group(1).split(", ")) : List.of();
  }

  /** Ends its database's name, so that an error about a table shows the case. */
  String suffix() {
    return "_" + name.replaceAll("\\W", "_");
  }
}
