package dev.lockstep.testbed.demo;

import dev.lockstep.cli.Lockstep;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StoredState;
import dev.lockstep.testbed.workload.Application;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Churn;
import dev.lockstep.testbed.workload.Workload;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code ./demo} runs. */
public final class Demo {
  /** The database of the demo's own load. Its name keeps clear of those in a user's dump. */
  private static final String SHOP = "demo_shop";

  private static final String FIRST_SINK = "target-1";
  private static final String SECOND_SINK = "target-2";

  private final Path directory = Directories.fresh("demo").resolve("lockstep-data");
  private final Stack stack;
  private final MySqlServer source;
  private final MySqlServer firstTarget;
  private final MySqlServer secondTarget;

  private Demo(Stack stack) {
    System.out.println("Starting three MySQL servers");
    this.stack = stack;
    source = stack.startServer();
    firstTarget = stack.startServer();
    secondTarget = stack.startServer();
  }

  public static void main(String[] arguments) throws InterruptedException {
    Options options;
    try {
      options = Options.parse(List.of(arguments));
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage() + " See ./demo --help.");
      System.exit(2);
      return;
    }
    Stack stack = new Stack();
    Runtime.getRuntime().addShutdownHook(new Thread(stack::close));
    try {
      new Demo(stack).run(options);
    } catch (RuntimeException | AssertionError e) {
      // Ctrl-C reaches the servers too, so failures during the shutdown are not reported.
      if (!stack.closesWithin(Duration.ofMillis(300))) {
        System.err.println("\n" + e.getMessage() + "\nThe logs are in " + Directories.run());
        System.exit(1);
      }
      return;
    }
    System.exit(0);
  }

  private void run(Options options) throws InterruptedException {
    List<String> databases = new ArrayList<>(List.of(SHOP));
    if (!options.dump().isEmpty()) {
      databases.addAll(Dump.load(source, options.dump()));
    }
    replicateUnderLoad(options.dump().isEmpty() ? 200_000 : 1_000);
    if (options.cutover()) {
      cutOverAndBack();
    }
    System.out.println();
    for (String database : databases) {
      Comparison.of(source, database, firstTarget, database).requireEqual();
      Comparison result = Comparison.of(source, database, secondTarget, database).requireEqual();
      System.out.printf(
          "Equal on both targets: %s, %d tables and %,d rows, compared byte for byte%n",
          database, result.tables(), result.rows());
    }
    if (options.keep()) {
      printDirections();
      new CountDownLatch(1).await();
    }
  }

  private void replicateUnderLoad(int items) {
    System.out.println("Filling " + SHOP + ", and writing to the source from now on");
    source.execute("CREATE DATABASE " + SHOP);
    Bank bank = Bank.create(source, SHOP, 5_000);
    Churn churn = Churn.create(source, SHOP, items);
    StoredState first = new StoredState(firstTarget, StoredState.DEFAULT_DATABASE, FIRST_SINK);
    StoredState second = new StoredState(secondTarget, StoredState.DEFAULT_DATABASE, SECOND_SINK);
    try (Workload transfers = bank.transfer(1, 1, Duration.ofMillis(10));
        Workload changes = churn.start(2, 1, Duration.ofMillis(10));
        Workload touches = Dump.touchRows(source);
        Workload audit = bank.audit(first, SHOP)) {
      SyncProcess sync = startSync();
      sync.await(() -> !first.tables().isEmpty() && !second.tables().isEmpty());
      System.out.print(sync.output());
      lockstep("wait", "--verified");
      lockstep("status");
      lockstep("tail", "--since", "30s", "--limit", "5");
      lockstep("verify");
      touches.stop();
      audit.stop();
      System.out.printf(
          "%n%s had %,d transactions meanwhile. In %,d looks, a reader on a target never saw"
              + " half a transfer.%n",
          SHOP, transfers.transactions() + changes.transactions(), audit.transactions());
    }
    lockstep("wait");
  }

  private SyncProcess startSync() {
    List<String> arguments =
        List.of(
            "--from", SyncProcess.url(source, Account.SOURCE, ""),
            "--to", SyncProcess.url(firstTarget, Account.SINK, ""),
            "--to", SyncProcess.url(secondTarget, Account.SINK, ""));
    System.out.println("\n$ ./lockstep sync " + String.join(" ", arguments) + " &");
    return stack.startSync(directory, arguments);
  }

  private void printDirections() {
    System.out.printf(
        """

        Still running; Ctrl-C stops everything. Write to the source and watch the targets:
          source    %s
          target-1  %s
          target-2  %s
          status    ./lockstep status --watch --dir %s
          logs      %s
        """,
        source.clientCommand(),
        firstTarget.clientCommand(),
        secondTarget.clientCommand(),
        directory,
        Directories.run());
  }

  private void cutOverAndBack() {
    System.out.println("\nStarting an application that inserts orders, with a trigger and a view");
    Application.createAccount(source);
    source.execute(
        "USE " + SHOP,
        "CREATE TABLE demo_orders (id INT AUTO_INCREMENT PRIMARY KEY, total INT)",
        "CREATE TRIGGER demo_total BEFORE INSERT ON demo_orders FOR EACH ROW SET NEW.total ="
            + " 42",
        "CREATE VIEW demo_totals AS SELECT id FROM demo_orders WHERE total = 42");
    try (Application application =
        new Application(source, SHOP, "INSERT INTO demo_orders () VALUES ()")) {
      String switchCommand = application.switchCommand(SHOP);
      String reverse = FIRST_SINK + "-reverse";
      lockstep("wait", "--verified");
      lockstep("objects", "--apply", "--sink", FIRST_SINK);
      lockstep(
          "cutover", "--sink", FIRST_SINK, "--reverse", "--yes", "--switch-command", switchCommand);
      application.awaitMore(100);
      lockstep("wait", "--verified", "--sink", reverse);
      lockstep(
          "cutover", "--sink", reverse, "--reverse", "--yes", "--switch-command", switchCommand);
      application.awaitMore(100);
      application.stop();
      lockstep("wait", "--verified");
      System.out.printf(
          "%nThe application moved twice. All of its %,d acknowledged orders are there, no id was"
              + " issued twice, and it waited at most %d ms.%n",
          application.requireAllIn(source, "SELECT id FROM " + SHOP + ".demo_totals"),
          application.longestPause().toMillis());
    }
  }

  /**
   * The user's LOCKSTEP_* variables are meant for other servers, so the command sees only the
   * demo's.
   */
  private void lockstep(String... arguments) {
    String typed =
        "./lockstep "
            + Stream.of(arguments)
                .map(word -> word.contains(" ") ? "'...'" : word)
                .collect(Collectors.joining(" "));
    System.out.println("\n$ " + typed);
    List<String> all = new ArrayList<>(List.of(arguments));
    all.add("--dir=" + directory);
    int exit =
        Lockstep.run(
            Terminal.system(
                Map.of(
                    "LOCKSTEP_SOURCE_ADMIN_USER",
                    "root",
                    "LOCKSTEP_SOURCE_ADMIN_PASSWORD",
                    "",
                    "LOCKSTEP_TARGET_ADMIN_USER",
                    "root",
                    "LOCKSTEP_TARGET_ADMIN_PASSWORD",
                    "")),
            all.toArray(String[]::new));
    if (exit != 0) {
      throw new IllegalStateException(typed + " ended with exit code " + exit + ".");
    }
  }
}
