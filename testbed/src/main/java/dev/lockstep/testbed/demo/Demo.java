package dev.lockstep.testbed.demo;

import dev.lockstep.cli.Lockstep;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.common.table.Names;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Application;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Churn;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code ./demo} runs. */
public final class Demo {
  private static final String SHOP = "shop";

  private final Stack stack;

  private Demo(Stack stack) {
    this.stack = stack;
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
    System.out.println("Starting two MySQL servers, a Kafka broker and a Connect worker");
    stack.start();
    List<String> databases = options.dump().isEmpty() ? replicateShop() : replicateDump(options);
    if (options.cutover()) {
      cutOverAndBack(databases.get(0));
    }
    System.out.println();
    for (String database : databases) {
      Comparison result =
          Comparison.of(stack.source(), database, stack.target(), database).requireEqual();
      System.out.printf(
          "Equal: %s, %d tables and %,d rows, compared byte for byte%n",
          database, result.tables(), result.rows());
    }
    if (options.keep()) {
      System.out.println(stack.directions());
      new CountDownLatch(1).await();
    }
  }

  private List<String> replicateShop() {
    MySqlServer source = stack.source();
    System.out.println("Filling the source");
    source.execute("CREATE DATABASE " + SHOP);
    Bank bank = Bank.create(source, SHOP, 5_000);
    Churn churn = Churn.create(source, SHOP, 200_000);
    try (Workload transfers = bank.transfer(1, 1, Duration.ofMillis(10));
        Workload changes = churn.start(2, 1, Duration.ofMillis(10));
        Workload audit = bank.audit(stack.sinkState(), SHOP)) {
      System.out.println("Creating the connectors from config/, while the source is written to");
      stack.createConnectors(List.of(SHOP));
      lockstep("wait", "--verified");
      lockstep("status");
      lockstep("tail", "--since", "30s", "--limit", "5");
      lockstep("verify");
      audit.stop();
      System.out.printf(
          "%nThe source ran %,d transactions meanwhile. In %,d looks, a reader on the target never"
              + " saw half a transfer.%n",
          transfers.transactions() + changes.transactions(), audit.transactions());
    }
    lockstep("wait");
    return List.of(SHOP);
  }

  private List<String> replicateDump(Options options) {
    List<String> databases = Dump.load(stack.source(), options.dump());
    System.out.println("Creating the connectors from config/, for " + String.join(", ", databases));
    stack.createConnectors(databases);
    lockstep("wait", "--verified");
    lockstep("status");
    return databases;
  }

  private void cutOverAndBack(String database) {
    System.out.println("\nStarting an application that inserts orders, with a trigger and a view");
    for (MySqlServer server : List.of(stack.source(), stack.target())) {
      Application.createAccount(server);
      server.execute("GRANT CONNECTION_ADMIN ON *.* TO " + Account.SINK.user());
    }
    stack
        .source()
        .execute(
            "USE " + Names.quote(database),
            "CREATE TABLE demo_orders (id INT AUTO_INCREMENT PRIMARY KEY, total INT)",
            "CREATE TRIGGER demo_total BEFORE INSERT ON demo_orders FOR EACH ROW SET NEW.total ="
                + " 42",
            "CREATE VIEW demo_totals AS SELECT id FROM demo_orders WHERE total = 42");
    try (Application application =
        new Application(stack.source(), database, "INSERT INTO demo_orders () VALUES ()")) {
      String switchCommand = application.switchCommand(database);
      String reverse = Stack.SINK + "-reverse";
      lockstep("wait", "--verified");
      lockstep("objects", "--apply");
      lockstep(
          "cutover", "--sink", Stack.SINK, "--reverse", "--yes", "--switch-command", switchCommand);
      application.awaitMore(100);
      lockstep("wait", "--verified", "--sink", reverse);
      lockstep(
          "cutover", "--sink", reverse, "--reverse", "--yes", "--switch-command", switchCommand);
      application.awaitMore(100);
      application.stop();
      lockstep("wait", "--verified", "--sink", reverse + "-2");
      System.out.printf(
          "%nThe application moved twice. All of its %,d acknowledged orders are there, no id was"
              + " issued twice, and it waited at most %d ms.%n",
          application.requireAllIn(
              stack.source(), "SELECT id FROM " + Names.quote(database) + ".demo_totals"),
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
    all.add("--connect=" + stack.connectUrl());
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
