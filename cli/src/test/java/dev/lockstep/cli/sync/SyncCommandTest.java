package dev.lockstep.cli.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.Lockstep;
import dev.lockstep.cli.io.Terminal;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SyncCommandTest {
  /** A server's URL that is refused as it is read. */
  private static final String URL = "mysql://u:hunter2@127.0.0.1:0";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          snyc --from URL --to URL                          | Unknown command: 'snyc'
          URL                                               | Argument 1 is not expected
          sync URL URL                                      | Missing required options
          sync --from URL --to URL URL                      | Argument 6 is not expected
          sync --from URL --to URL --too=URL                | Unknown option: '--too'
          sync --from URL --to URL --password hunter2       | Unknown option: '--password'
          sync --from URL --to URL -phunter2                | Argument 6 is not expected
          sync --from u:a hunter2 b@h --to URL              | needs quotes
          sync --from --to=URL                              | Expected parameter for option '--from'
          sync --from URL --from URL --to URL               | only once
          sync --from URL --to URL --disk URL               | is no size
          sync --from URL --to URL --set URL                | KEY=VALUE
          sync --from URL --to URL --once=URL               | is not a boolean
          sync --from URL --to URL --set database.password=hunter2 | in a file for --secrets
          sync --from URL --to URL --connect URL --dir d    | not with --connect
          sync --from u@127.0.0.1:1/a --to u@127.0.0.1:1/b --set database.rename=a:c | Keep one of them
          sync --from u@127.0.0.1:1/a --to u@127.0.0.1:1 --set topic.creation.default.retention.ms=1 | Use --retention
          sync --from u@127.0.0.1:1/a --to u@127.0.0.1:1 --set source/topic.creation.g.retention.bytes=1 | Use --retention
          sync --from URL --to URL --json                   | The URL of --from has a port
          """)
  void answersMisuseWithoutAPassword(String typed, String expected) {
    StringWriter output = new StringWriter();
    PrintWriter both = new PrintWriter(output, true);
    Terminal terminal = new Terminal(both, both, Map.of(), false, question -> Optional.empty());

    assertThat(Lockstep.run(terminal, typed.replace("URL", URL).split(" "))).isEqualTo(2);
    assertThat(output.toString()).contains(expected).doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({"16m, 16777216", "1.5GB, 1610612736", "2 TiB, 2199023255552"})
  void readsSizes(String typed, long bytes) {
    assertThat(new ByteSize().convert(typed)).isEqualTo(bytes);
  }

  @Test
  void offersAFlagInPlaceOfARestRequest() {
    String gap =
        """
        The sink 'target-2' has failed: There is a gap. For that, stop the connector, send this \
        request, and resume the connector:
        PATCH /connectors/target-2/offsets with {"offsets": []}
        As a last resort, set force=true on the sink.\
        """;

    assertThat(SyncAdvice.added(gap))
        .contains("--reset target-2", "--set target-2/KEY=VALUE", "As a last resort")
        .doesNotContain("PATCH");
    assertThat(SyncAdvice.added("The source 'source' has failed: reset the connector's offsets."))
        .contains("--reset source");
    assertThat(SyncAdvice.added("The source 'source' has failed: Grant it, then restart the task."))
        .contains("run the same command again")
        .doesNotContain("--reset");
    assertThat(SyncAdvice.added("reports has failed: Move the sink's offset."))
        .doesNotContain("--");
    assertThat(
            SyncAdvice.added(
                "target-1 has failed: It was released. Delete the connector. Or run: release"
                    + " --forget with existing.tables=adopt"))
        .doesNotContain("Delete")
        .contains("--adopt --reset target-1");
  }
}
