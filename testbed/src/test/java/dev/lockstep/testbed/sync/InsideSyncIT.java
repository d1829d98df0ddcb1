package dev.lockstep.testbed.sync;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.connect.Selection;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.testbed.cli.Operator;
import dev.lockstep.testbed.kafka.SyncProcess;
import dev.lockstep.testbed.process.Child;
import dev.lockstep.testbed.process.Directories;
import dev.lockstep.testbed.process.Ports;
import dev.lockstep.testbed.server.Account;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.workload.Numbers;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The broker and the worker of one running {@code sync}, and the other commands against it. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class InsideSyncIT {
  private static final Path DIRECTORY = Directories.fresh("inside").resolve("lockstep-data");
  private static final Operator OPERATOR = Operator.ofSync(DIRECTORY).asAdmin("root", "");

  private static MySqlServer old;
  private static MySqlServer next;
  private static SyncProcess sync;

  @BeforeAll
  static void start() {
    old = MySqlServer.start();
    next = MySqlServer.start();
    Stream.of(old, next)
        .forEach(each -> each.execute("GRANT CONNECTION_ADMIN ON *.* TO " + Account.SINK.user()));
    old.execute(
        "CREATE DATABASE shop",
        "CREATE TABLE shop.orders (id INT PRIMARY KEY)",
        "CREATE VIEW shop.ids AS SELECT id FROM shop.orders",
        "INSERT INTO shop.orders VALUES (1)");
    sync = launch();
    awaitAnswer("wait", "--verified");
  }

  @AfterAll
  static void stop() {
    sync.close();
    old.close();
    next.close();
  }

  private static SyncProcess launch() {
    return SyncProcess.start(
        DIRECTORY,
        "--disk=16MB",
        "--from=" + SyncProcess.url(old, Account.SOURCE, "shop"),
        "--to=" + SyncProcess.url(next, Account.SINK, ""));
  }

  /** Repeats a command until the process has started, and the command succeeds. */
  private static void awaitAnswer(String... command) {
    sync.await(() -> OPERATOR.run(command).exitCode() == 0);
  }

  @Test
  void listensOnlyOnLoopbackAndEverywhereWantsItsSecret() throws Exception {
    assumeTrue(Files.exists(Path.of("/proc/self/net/tcp")), "needs Linux");
    URI rest = URI.create(Files.readAllLines(DIRECTORY.resolve("sync.access")).get(0));
    for (String path : List.of("/", "/connectors", "/lockstep/placeholders", "/admin/loggers")) {
      HttpRequest request = HttpRequest.newBuilder(rest.resolve(path)).build();
      assertThat(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()))
          .extracting(HttpResponse::statusCode)
          .as(path)
          .isEqualTo(401);
    }

    List<String> addresses = listeningAddresses();
    assertThat(addresses)
        .as("REST, the broker and the controller")
        .hasSize(3)
        .allMatch(address -> address.matches("(0+FFFF0000)?0100007F:.*"));
    for (String address : addresses) {
      int port = Integer.parseInt(address.split(":")[1], 16);
      if (port != rest.getPort()) {
        requireRefusalOfAWrongPassword(port);
      }
    }
  }

  /** The local addresses of the process's listening sockets, in the kernel's notation. */
  private static List<String> listeningAddresses() throws IOException {
    Path process = Path.of("/proc/" + sync.pid());
    Set<String> open = new HashSet<>();
    try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
      for (Path descriptor : descriptors.toList()) {
        try {
          open.add(Files.readSymbolicLink(descriptor).toString());
        } catch (NoSuchFileException closedMeanwhile) {
          // A listening socket stays open.
        }
      }
    }
    List<String> addresses = new ArrayList<>();
    for (Path table : List.of(process.resolve("net/tcp"), process.resolve("net/tcp6"))) {
      for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] fields = line.strip().split("\\s+");
        if (fields[3].equals("0A") && open.contains("socket:[" + fields[9] + "]")) {
          addresses.add(fields[1]);
        }
      }
    }
    return addresses;
  }

  private static void requireRefusalOfAWrongPassword(int port) {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers",
            Ports.HOST + ":" + port,
            "security.protocol",
            "SASL_PLAINTEXT",
            "sasl.mechanism",
            "PLAIN",
            "sasl.jaas.config",
            "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"lockstep\""
                + " password=\"wrong\";");
    try (Admin admin = Admin.create(config)) {
      assertThatThrownBy(() -> admin.listTopics().names().get())
          .hasCauseInstanceOf(SaslAuthenticationException.class);
    }
  }

  @Test
  void aTransactionLargerThanTheDiskBudgetPassesAndIsTrimmed() {
    old.execute("CREATE TABLE shop.blobs (id INT PRIMARY KEY, body VARBINARY(1024))");
    Numbers.fill(old, "shop.blobs", 32_000, "n, RANDOM_BYTES(1024)");

    File partition = DIRECTORY.resolve("kafka/lockstep.sync-0").toFile();
    sync.await(() -> next.tables("shop").contains("blobs"));
    sync.await(() -> next.value("SELECT COUNT(*) FROM shop.blobs").equals("32000"));
    sync.await(() -> partition.list((in, name) -> name.contains(".log")).length == 1);

    old.execute("DROP TABLE shop.blobs");
    sync.await(() -> !next.tables("shop").contains("blobs"));
  }

  @Test
  void aSinkThatHasLostItsBacklogRejoinsInTheSameRun() throws InterruptedException {
    ConnectApi connect = ConnectApi.of(Selection.ofDirectory(DIRECTORY), Terminal.system());
    connect.stop("target-1");
    sync.awaitOutput("): stopped");
    old.execute("CREATE TABLE shop.missed (id INT PRIMARY KEY, body VARBINARY(1024))");
    Numbers.fill(old, "shop.missed", 16_000, "n, RANDOM_BYTES(1024)");
    old.execute("TRUNCATE shop.missed", "INSERT INTO shop.missed VALUES (1, '')");
    sync.awaitOutput("has no more room for its backlog");

    connect.resume("target-1");
    sync.awaitOutput("target-1 has lost its backlog");
    awaitAnswer("wait", "--verified");
    assertThat(next.column("SELECT id FROM shop.missed")).containsExactly("1");
  }

  @Test
  void aSecondProcessIsRefused() {
    try (SyncProcess second = launch()) {
      assertThat(second.exitCode()).isEqualTo(1);
      assertThat(second.output()).contains("Another lockstep sync runs in");
    }
    OPERATOR.run("status").exits(0);
  }

  @Test
  void aCommandFindsTheDefaultDirectoryAndPrintsNoLog() {
    ProcessBuilder builder =
        new ProcessBuilder(SyncProcess.launcher().toString(), "status")
            .directory(DIRECTORY.getParent().toFile());
    builder.environment().remove("LOCKSTEP_CONNECT");
    Child status = Child.start("status", builder, DIRECTORY.resolveSibling("status.log"));
    status.awaitSuccess();
    assertThat(status.log()).contains("target-1").doesNotContain("org.apache", "SLF4J");
  }

  @Test
  void theOtherCommandsNeedNoPassword() {
    old.execute("INSERT INTO shop.orders VALUES (2)");
    OPERATOR.run("wait").exits(0);
    assertThat(OPERATOR.run("tail").exits(0).out()).contains("shop.orders");
    OPERATOR.run("recopy", "shop.orders").exits(0);
    OPERATOR.run("verify").exits(0);
    OPERATOR.run("diff").exits(0);
    OPERATOR.run("objects", "--sink=target-1", "--apply").exits(0);
    assertThat(next.column("SELECT id FROM shop.ids ORDER BY id")).containsExactly("1", "2");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void movesThereAndBackAndPromotesAcrossKillsAndStoresNoPassword() throws IOException {
    String back = cutOver("target-1");
    next.execute("INSERT INTO shop.orders VALUES (3)");
    OPERATOR.run("wait", "--sink", back).exits(0);

    sync.kill();
    assertThat(
            Path.of(
                "/tmp/hsperfdata_" + System.getProperty("user.name"), Long.toString(sync.pid())))
        .as("the JVM's record of its arguments")
        .doesNotExist();
    assertThat(OPERATOR.run("status").exits(1).err()).contains("No lockstep sync runs in");
    next.execute("INSERT INTO shop.orders VALUES (4)");
    sync = launch();
    awaitAnswer("wait", "--verified", "--sink", back);
    assertThat(old.column("SELECT id FROM shop.orders")).contains("3", "4");

    String again = cutOver(back);
    old.execute("INSERT INTO shop.orders VALUES (5)");
    OPERATOR.run("wait", "--sink", again).exits(0);
    assertThat(next.column("SELECT id FROM shop.orders")).contains("5");
    OPERATOR.run("release", "--sink", promoteAfterAReboot(again)).exits(0);

    String secret = Files.readAllLines(DIRECTORY.resolve("sync.access")).get(1).split(":")[1];
    sync.ctrlC();
    List<String> secrets = List.of(Account.SOURCE.password(), Account.SINK.password(), secret);
    assertThat(sync.output()).doesNotContain(secrets).doesNotContain("org.apache");
    assertThat(DIRECTORY.resolve("logs/sync.0.log"))
        .content()
        .contains("Kafka Server started")
        .doesNotContain("Use 3 replicas", "for ever");
    try (Stream<Path> files = Files.walk(DIRECTORY)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(secrets)
            .as("in %s", file)
            .noneMatch(Files.readString(file, ISO_8859_1)::contains);
      }
    }
  }

  /** Returns the sink by which the old primary has rejoined. */
  private static String promoteAfterAReboot(String sink) {
    sync.kill();
    old.kill();
    sync = launch();
    sync.awaitOutput(sink + " (");
    OPERATOR.run("promote", "--sink", sink, "--yes").exits(0);
    next.execute("INSERT INTO shop.orders VALUES (6)");
    String back = sink + "-reverse";
    sync.awaitOutput(next.port() + "): primary");
    sync.awaitOutput("run lockstep follow --sink " + back);

    old.restart();
    OPERATOR.run("follow", "--sink", back, "--yes").exits(0);
    OPERATOR.run("wait", "--sink", back).exits(0);
    assertThat(old.column("SELECT id FROM shop.orders")).contains("6");
    return back;
  }

  /** Returns the sink of the way back. */
  private static String cutOver(String sink) throws IOException {
    JsonNode result =
        OPERATOR
            .run("cutover", "--sink", sink, "--reverse", "--yes", "--json")
            .exits(0)
            .json()
            .get(0);
    return result.get("reverse_sink").asText();
  }
}
