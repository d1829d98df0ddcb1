package dev.lockstep.testbed.shape;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.server.MySqlServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;

/**
 * What a sink's target must hold, by the source's own SELECT.
 *
 * @param excluded a pattern for the names of the columns that it lacks
 * @param filter SQL for the rows that it has
 */
public record Expected(Pipeline pipeline, Sink sink, String excluded, String filter) {
  /** Waits until the sink has caught up and is verified, and compares each table. */
  void awaitVerified() {
    sink.awaitCaughtUp();
    sink.awaitVerified();
    pipeline.source().tables(pipeline.database()).forEach(this::compare);
  }

  public void compare(String table) {
    compare(table, sink.database() + "." + table);
  }

  void compare(String table, String onTarget) {
    List<String> columns =
        pipeline
            .source()
            .column(
                "SELECT column_name FROM information_schema.columns WHERE table_schema = ? AND"
                    + " table_name = ? AND column_name NOT RLIKE ? ORDER BY ordinal_position",
                pipeline.database(),
                table,
                "^(" + excluded + ")$");
    String list = String.join(",", columns);
    assertThat(
            sink.target()
                .column(
                    "SELECT column_name FROM information_schema.columns WHERE CONCAT(table_schema,"
                        + " '.', table_name) = ? AND column_name NOT LIKE 'own%' ORDER BY"
                        + " ordinal_position",
                    onTarget))
        .as(onTarget)
        .isEqualTo(columns);
    assertThat(sink.target().query("SELECT %s FROM %s".formatted(list, onTarget)))
        .as(onTarget)
        .containsExactlyInAnyOrderElementsOf(
            pipeline
                .source()
                .query(
                    "SELECT %s FROM %s.%s WHERE %s"
                        .formatted(list, pipeline.database(), table, filter)));
  }

  /** What a server has logged in this file and the later ones. */
  static String binlogOf(MySqlServer server, String firstFile) {
    StringBuilder all = new StringBuilder();
    for (String file : server.column("SHOW BINARY LOGS")) {
      try {
        if (file.compareTo(firstFile) >= 0) {
          all.append(Files.readString(server.dataDirectory().resolve(file), ISO_8859_1));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return all.toString();
  }
}
