package dev.lockstep.admin.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.Configs;
import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.accounts.AccountChoices;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Health;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.assertj.core.api.ListAssert;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChecksTest {
  private static final TableId ORDERS = new TableId("shop", "orders");
  private static final LagReference PRIMARY = new LagReference("old:3306", List.of(), null);
  private static final CutoverOptions PLAIN = options(false, null);
  private static final CutoverOptions OWN_FENCE = options(false, "true");

  @TempDir Path directory;

  private static CutoverOptions options(
      boolean reverse, @Nullable String fence, String... leftBehind) {
    return new CutoverOptions(
        true,
        reverse,
        Duration.ofSeconds(1),
        fence,
        fence,
        null,
        List.of(),
        List.of(leftBehind),
        List.of(),
        new AccountChoices(List.of(), List.of()));
  }

  private static ListAssert<String> assertProblems(Check check) {
    return assertThat(check.problems().stream().map(Failure::getMessage).toList());
  }

  private static void assertRefuses(Check check, String... words) {
    assertProblems(check).singleElement().asString().contains(words);
  }

  private Migration migration(Map<String, String> sinkSettings, TableStatus... tables)
      throws Exception {
    return migration(directory, sinkSettings, tables);
  }

  static Migration migration(
      Path directory, Map<String, String> sinkSettings, TableStatus... tables) throws Exception {
    Cluster cluster = new Configs(directory).source(Map.of()).sink("sink", sinkSettings).cluster();
    Connector sink = cluster.sinks().get(0);
    Connector source = cluster.requireSource(sink);
    List<String> shop = List.of("shop");
    return new Migration(
        List.of(new Migration.Pair(source, sink, shop, List.of(tables))),
        source.endpoint(),
        sink.endpoint(),
        RenameRules.NONE,
        List.of());
  }

  @ParameterizedTest
  @CsvSource({
    "table.rename, shop.a:shop.b, table.rename",
    "apply.delay.ms, 1000, apply.delay.ms",
    "stop.before.offset, 7, stop.before.*"
  })
  void refusesASinkThatCannotCatchUpOrRenamesTables(String key, String value, String named)
      throws Exception {
    Migration pair = migration(Map.of(key, value));
    Health running = new Health("RUNNING", "RUNNING", null);

    assertRefuses(ConnectorChecks.running(pair, each -> running), named);
  }

  @Test
  void namesEachConnectorThatDoesNotRun() throws Exception {
    Migration pair = migration(Map.of());
    Health paused = new Health("PAUSED", "PAUSED", null);
    Health failed = new Health("RUNNING", "FAILED", "No space.");

    Check check = ConnectorChecks.running(pair, each -> each.equals(pair.sink()) ? failed : paused);

    assertProblems(check)
        .containsExactly(
            "The source 'source' is PAUSED. Resume it first.",
            "The sink 'sink' has failed: No space.");
    assertThat(check.problems()).allMatch(problem -> problem.kind() == Kind.NOT_RUNNING);
  }

  @Test
  void aCopiedTableWillDoBeforeTheChecksumPassButNotAfterIt() throws Exception {
    TableStatus copied = table(ORDERS, TableState.COPIED);
    Coverage coverage = coverage(migration(Map.of(), copied), copied);

    assertThat(coverage.beforePass().problems()).noneMatch(ChecksTest::diverged);
    assertThat(coverage.afterPass().problems()).filteredOn(ChecksTest::diverged).hasSize(1);
  }

  @Test
  void refusesATargetThatMayLackRowsOrTables() throws Exception {
    TableStatus verified = table(ORDERS, TableState.VERIFIED);
    TableStatus renamed = table(new TableId("copy", "orders"), TableState.VERIFIED);
    Migration filtered = migration(Map.of("row.filter", "shop.orders: id < 9"), verified);

    assertRefuses(coverage(filtered, verified).afterPass(), "lacks columns or rows");
    assertProblems(coverage(migration(Map.of(), verified), renamed).afterPass())
        .anyMatch(problem -> problem.contains("waits for the source's list of tables"))
        .anyMatch(problem -> problem.contains("writes `shop`.`orders` to `copy`.`orders`"))
        .anyMatch(problem -> problem.contains("have changed"));
  }

  private static boolean diverged(Failure problem) {
    return problem.kind() == Kind.DIVERGED;
  }

  private static Coverage coverage(Migration migration, TableStatus table) {
    return new Coverage(
        migration,
        List.of(
            new SinkSnapshot(
                migration.sink(), Instant.EPOCH, Checkpoint.NONE, null, false, List.of(table))));
  }

  private static TableStatus table(TableId target, TableState state) {
    return new TableStatus(
        target,
        ORDERS,
        state,
        TableStatus.Standing.REPLICATED,
        null,
        0,
        0,
        0,
        null,
        0,
        0,
        TableStatus.Detail.UNREAD);
  }

  @Test
  void onlyTheOperatorsOwnFenceWorksOnASharedOrReadOnlyServer() {
    OldSide shared = new OldSide("old:3306", PRIMARY, true, false, false);
    OldSide readOnly = new OldSide("old:3306", PRIMARY, false, true, false);

    assertRefuses(shared.check(PLAIN), "one server");
    assertRefuses(readOnly.check(PLAIN), "old:3306 is read-only already");
    assertProblems(shared.check(OWN_FENCE)).isEmpty();
    assertProblems(readOnly.check(OWN_FENCE)).isEmpty();
  }

  @Test
  void noFenceWorksWhereTheApplicationMayNotWrite() {
    LagReference replica =
        new LagReference("old:3306", List.of(new LagReference.Channel("db1:3306", true, 0L)), null);
    LagReference unknown = new LagReference("old:3306", List.of(), "Access denied for 'a'@'%'.");

    assertRefuses(
        new OldSide("old:3306", replica, false, false, false).check(OWN_FENCE),
        "a replica of db1:3306");
    assertRefuses(
        new OldSide("old:3306", unknown, false, false, false).check(OWN_FENCE), "'a'@'%'");
    assertRefuses(
        new OldSide("old:3306", PRIMARY, false, false, true).check(OWN_FENCE), "A sink writes");
  }

  @Test
  void aTableOrAFrozenDatabaseStaysBehindOnlyByName() {
    LeftBehind left =
        new LeftBehind(
            new TreeSet<>(Set.of(ORDERS, new TableId("shop", "100%'s"))), Set.of(), Set.of("crm"));

    assertRefuses(
        left.check(options(false, null, "shop.orders", "crm")),
        "with --leave-behind 'shop.100%'\\''s'");
    assertRefuses(
        left.check(options(false, null, "shop.orders", "shop.100%'s")),
        "take no more writes",
        "--leave-behind 'crm'");
    assertProblems(left.check(options(false, "true", "shop.orders", "shop.100%'s"))).isEmpty();
    Check accepted = left.check(options(false, null, "shop.orders", "shop.100%'s", "crm"));
    assertProblems(accepted).isEmpty();
    assertThat(String.join(" ", accepted.warnings()))
        .contains("shop.100%'s, shop.orders.", "take no more writes: crm.");
  }

  @Test
  void namesTheTablesOfOtherEnginesThatPassTheLimitTogether() {
    Check check = new Check("");

    OtherEngines.checkSizes(
        check,
        List.of(
            size("wide", 1, 3 << 20),
            size("small", 15_000, 2 << 20),
            size("long", 5_001, 2 << 20),
            size("full", 5_000, 2 << 20)));

    assertProblems(check)
        .satisfiesExactly(
            first -> assertThat(first).contains("`long`", "20000 rows and 4 MiB", "ENGINE=InnoDB"),
            second -> assertThat(second).contains("--leave-behind 'shop.wide'"));
  }

  private static OtherEngines.Size size(String table, long rows, long bytes) {
    return new OtherEngines.Size(new TableId("shop", table), rows, bytes);
  }
}
