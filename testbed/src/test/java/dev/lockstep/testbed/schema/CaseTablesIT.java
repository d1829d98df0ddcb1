package dev.lockstep.testbed.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.contentOf;

import dev.lockstep.testbed.Shared;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CaseTablesIT {
  private static final Pattern STREAMED_DDL =
      Pattern.compile("(?ims)^-- stream$.*\\b(CREATE|ALTER) TABLE\\b");

  /**
   * The cases whose second half defines tables. CasesIT has the sink create those of the first
   * half, but only replays the rest.
   */
  static List<Path> cases() throws IOException, URISyntaxException {
    try (Stream<Path> files = Files.list(Path.of(Shared.class.getResource("/cases").toURI()))) {
      return files
          .filter(file -> file.getFileName().toString().matches("(ddl|fk|key|name|type)-.*\\.sql"))
          .filter(CaseTablesIT::definesTablesInItsSecondHalf)
          .sorted()
          .toList();
    }
  }

  private static boolean definesTablesInItsSecondHalf(Path file) {
    return STREAMED_DDL.matcher(contentOf(file.toFile(), UTF_8)).find();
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
