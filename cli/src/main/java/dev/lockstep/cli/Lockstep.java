package dev.lockstep.cli;

import dev.lockstep.admin.Failure;
import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.cli.io.Times;
import dev.lockstep.cli.sync.SyncCommand;
import dev.lockstep.cli.tail.TailCommand;
import dev.lockstep.common.config.Settings;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.ResourceBundle;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code lockstep} command. */
@Command(
    name = "lockstep",
    description = "Keeps MySQL targets equal to a source, and proves it.",
    mixinStandardHelpOptions = true,
    versionProvider = Lockstep.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:All is well.",
      "1:A server could not be reached or refused, a sink has not begun, or rows were not"
          + " compared.",
      "2:The command line or a config is wrong, or a sink selects no table.",
      "3:A table differs from the source.",
      "4:A connector has failed, or does not run.",
      "5:The time ran out.",
      "6:The sink has arrived at its stop point.",
      "7:A sink is too far behind, or its lag is unknown."
    })
public final class Lockstep {
  private static final Pattern MAY_HOLD_PASSWORD = Pattern.compile("(?i)@|://|password");

  private Lockstep() {}

  public static void main(String[] arguments) {
    System.exit(run(Terminal.system(), arguments));
  }

  /** Runs one command in this JVM, and returns its exit code. An interrupt ends it. */
  public static int run(Terminal terminal, String... arguments) {
    boolean json = List.of(arguments).contains("--json");
    return commands(terminal)
        .setParameterExceptionHandler((e, all) -> report(terminal, misuse(e, all), json))
        .setExecutionExceptionHandler((e, line, parsed) -> report(terminal, Failure.of(e), json))
        .execute(arguments);
  }

  static CommandLine commands(Terminal terminal) {
    return new CommandLine(new Lockstep())
        .addSubcommand(new SyncCommand(terminal))
        .addSubcommand(new StatusCommand().parser(terminal))
        .addSubcommand(new WaitCommand().parser(terminal))
        .addSubcommand(new VerifyCommand().parser(terminal))
        .addSubcommand(new RecopyCommand().parser(terminal))
        .addSubcommand(new DiffCommand().parser(terminal))
        .addSubcommand(new DisplacedCommand().parser(terminal))
        .addSubcommand(new TailCommand(terminal))
        .addSubcommand(new ReleaseCommand().parser(terminal))
        .addSubcommand(new ObjectsCommand().parser(terminal))
        .addSubcommand(new CutoverCommand().parser(terminal))
        .addSubcommand(new FollowCommand().parser(terminal))
        .addSubcommand(new PromoteCommand().parser(terminal))
        .addSubcommand(new CompletionCommand(terminal))
        .setResourceBundle(ResourceBundle.getBundle("dev.lockstep.cli.examples"))
        .registerConverter(Duration.class, Times::duration)
        .registerConverter(Instant.class, typed -> Times.instant(typed, Instant.now()))
        .setExpandAtFiles(false)
        .setOut(terminal.out())
        .setErr(terminal.err());
  }

  private static Failure misuse(ParameterException e, String[] arguments) {
    CommandLine command = e.getCommandLine();
    if (arguments.length == 0) {
      command.usage(command.getErr());
    }
    return Failure.invalid(
        "%s. See %s --help.",
        withoutPasswords(e, List.of(arguments)), command.getCommandSpec().qualifiedName());
  }

  /** The parser's message quotes arguments, and a URL or a stray word may hold a password. */
  private static String withoutPasswords(ParameterException e, List<String> arguments) {
    if (e instanceof UnmatchedArgumentException stray) {
      String first = stray.getUnmatched().get(0);
      String name = first.split("=", 2)[0];
      if (name.matches("--[a-z-]+")) {
        return "Unknown option: '" + name + "'";
      }
      int place = arguments.lastIndexOf(first) + 1;
      return place == 1 && first.matches("[a-z]+")
          ? "Unknown command: '" + first + "'"
          : "Argument %d is not expected. A value with a space in it needs quotes".formatted(place);
    }
    String message = String.valueOf(e.getMessage());
    List<String> values =
        arguments.stream()
            .map(argument -> argument.replaceFirst("^--[a-z-]+=", ""))
            .filter(value -> MAY_HOLD_PASSWORD.matcher(value).find())
            .sorted(Comparator.comparing(String::length).reversed())
            .toList();
    for (String value : values) {
      message = message.replace(value, "...");
    }
    return message;
  }

  private static int report(Terminal terminal, Failure failure, boolean json) {
    terminal.note("lockstep: " + failure.getMessage());
    if (json) {
      terminal.json(Terminal.withExitCode(Map.of("error", failure.getMessage()), Exit.of(failure)));
    }
    return Exit.of(failure).code();
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"lockstep " + Settings.version()};
    }
  }
}
