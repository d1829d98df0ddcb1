package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.cli.io.Terminal;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LockstepTest {
  @TempDir Path directory;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  /** Every run has a config file, so that none falls back on the default worker. */
  private int run(String config, String... arguments) throws IOException {
    Path file = Files.writeString(directory.resolve("sink.json"), config);
    List<String> all = new ArrayList<>(List.of(arguments));
    all.add("--config=" + file);
    Terminal terminal =
        new Terminal(
            new PrintWriter(out, true),
            new PrintWriter(err, true),
            Map.of(),
            false,
            question -> Optional.empty());
    return Lockstep.run(terminal, all.toArray(String[]::new));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          stats                                   | See lockstep --help
          wait --timeout soon                     | 'soon' is no duration
          wait                                    | Found no source for topic 't'
          wait --sink other                       | There is no sink 'other'. The sinks are [copy]
          status --topic other                    | The topics are [t]
          status --set cpoy/database.port=1       | --set names 'cpoy'
          status --set database.password=hunter2  | put database.password in a file
          status --connect me:hunter2@127.0.0.1:0 | not in its URL
          recopy                                  | or give --all
          recopy --all orders                     | or give --all
          tail --since 2030-01-31T09:30:00        | a time with its zone
          tail --since 1h --offset 3              | not both
          tail --offset -1                        | --offset from 0
          verify                                  | The config of sink 'copy' is wrong
          """)
  void answersMisuseWithOneLine(String typed, String expected) throws IOException {
    String config = "{\"name\":\" copy \",\"connector.class\":\"LockstepSink\",\"topics\":\" t,\"}";
    assertThat(run(config, typed.split(" "))).isEqualTo(2);
    assertThat(err.toString()).hasLineCount(1).contains(expected).doesNotContain("hunter2");
    assertThat(out.toString()).isEmpty();
  }

  @Test
  void quotesNothingFromABrokenFileAndGivesTheErrorAsJson() throws IOException {
    assertThat(run("{\n\"database.password\": hunter2}", "status", "--json")).isEqualTo(2);
    JsonNode json = new ObjectMapper().readTree(out.toString());
    assertThat(json.path("error").asText()).endsWith("is not well-formed JSON, at line 2.");
    assertThat(json.path("exit_code").asInt()).isEqualTo(2);
    assertThat(out.toString() + err).doesNotContain("hunter2");
  }
}
