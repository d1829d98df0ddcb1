package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.io.Terminal;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class HelpTest {
  private static final Pattern EXAMPLE = Pattern.compile("lockstep ([^)\\n]+)");

  private final StringWriter out = new StringWriter();

  static Set<String> commands() {
    return Lockstep.commands(terminal(new StringWriter())).getSubcommands().keySet();
  }

  @ParameterizedTest
  @MethodSource("commands")
  void eachCommandHasExamplesOfItsOwnThatParse(String command) {
    assertThat(Lockstep.run(terminal(out), command, "--help")).isZero();
    assertThat(commandsOfTheExamples()).containsOnly(command);
  }

  @Test
  void theOverviewHasExamplesThatParse() {
    assertThat(Lockstep.run(terminal(out), "--help")).isZero();
    assertThat(commandsOfTheExamples()).contains("status");
  }

  @ParameterizedTest
  @CsvSource({"rec, recopy", "status --max, --max-lag", "cutover --dry, --dry-run"})
  void bashCompletesCommandsAndOptions(String typed, String expected, @TempDir Path directory)
      throws IOException {
    assertThat(Lockstep.run(terminal(out), "completion")).isZero();
    Path script = Files.writeString(directory.resolve("completion"), out.toString());
    String pressTab =
        """
        source "$0"
        COMP_WORDS=(lockstep "$@") COMP_CWORD=$# COMP_LINE="lockstep $*"
        _complete_lockstep 2>/dev/null
        echo "${COMPREPLY[@]}"
        """;
    ProcessBuilder bash = new ProcessBuilder("bash", "-c", pressTab, script.toString());
    bash.command().addAll(List.of(typed.split(" ")));
    assertThat(bash.redirectErrorStream(true).start().getInputStream())
        .asString(StandardCharsets.UTF_8)
        .isEqualToIgnoringNewLines(expected);
  }

  private List<String> commandsOfTheExamples() {
    assertThat(out.toString()).contains("Examples:");
    return EXAMPLE
        .matcher(out.toString().split("Examples:")[1])
        .results()
        .map(example -> Lockstep.commands(terminal(out)).parseArgs(example.group(1).split(" ")))
        .map(parsed -> parsed.subcommand().commandSpec().name())
        .toList();
  }

  private static Terminal terminal(StringWriter out) {
    PrintWriter writer = new PrintWriter(out, true);
    return new Terminal(writer, writer, Map.of(), false, question -> Optional.empty());
  }
}
