package dev.lockstep.testbed.demo;

import dev.lockstep.cli.Lockstep;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Bank;
import dev.lockstep.testbed.workload.Churn;
import dev.lockstep.testbed.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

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

  /** The user's LOCKSTEP_* variables are meant for other servers, so the command sees none. */
  private void lockstep(String... arguments) {
    String typed = "./lockstep " + String.join(" ", arguments);
    System.out.println("\n$ " + typed);
    List<String> all = new ArrayList<>(List.of(arguments));
    all.add("--connect=" + stack.connectUrl());
    int exit = Lockstep.run(Terminal.system(Map.of()), all.toArray(String[]::new));
    if (exit != 0) {
      throw new IllegalStateException(typed + " ended with exit code " + exit + ".");
    }
  }
}
