package dev.lockstep.testbed.schema;

import dev.lockstep.testbed.Shared;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CaseTablesIT {
  /**
   * The other cases are about transactions, and their tables are plain. No CREATE TABLE makes a
   * foreign key between two charsets.
   */
  static List<Path> cases() throws IOException, URISyntaxException {
    try (Stream<Path> files = Files.list(Path.of(Shared.class.getResource("/cases").toURI()))) {
      return files
          .filter(file -> file.getFileName().toString().matches("(ddl|fk|key|name|type)-.*\\.sql"))
          .filter(file -> !file.endsWith("fk-mixed-charsets.sql"))
          .sorted()
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("cases")
  void recreatesEveryTableUnderAnotherDefaultCharset(Path file) throws IOException, SQLException {
    try (Sessions sessions = new Sessions()) {
      for (String half : Files.readString(file).split("(?m)^-- stream$", -1)) {
        Shared.source().script(sessions.from, half);
      }
      sessions.recreateAll();
    }
  }
}
