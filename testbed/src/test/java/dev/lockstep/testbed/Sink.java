package dev.lockstep.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.compare.ShowCreate;
import dev.lockstep.testbed.kafka.ShippedConfig;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.BinlogMark;
import dev.lockstep.testbed.state.StateRow;
import dev.lockstep.testbed.state.StoredState;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One sink of a pipeline, with its copy of each of the pipeline's databases. Repair is off. */
public final class Sink {
  private final Pipeline pipeline;
  private final MySqlServer target;
  private final String suffix;
  private final Connector connector;
  private BiPredicate<String, String> expected = (database, table) -> true;

  Sink(Pipeline pipeline, MySqlServer target, String suffix) {
    this.pipeline = pipeline;
    this.target = target;
    this.suffix = suffix;
    String name = pipeline.database() + suffix + "-sink";
    connector = new Connector(pipeline, name, ShippedConfig.sink(target, pipeline.kafka()));
    set("topics", pipeline.topic());
    set("checksum.on.mismatch", "fail");
    renameDatabases();
  }

  void renameDatabases() {
    set(
        "database.rename",
        pipeline.databases().stream()
            .map(d -> d + ":" + copyOf(d))
            .collect(Collectors.joining(",")));
  }

  public Connector connector() {
    return connector;
  }

  public MySqlServer target() {
    return target;
  }

  /** The copy of the pipeline's first database. */
  public String database() {
    return copyOf(pipeline.database());
  }

  public String copyOf(String sourceDatabase) {
    return sourceDatabase + suffix;
  }

  public Sink set(String key, Object value) {
    connector.set(key, value);
    return this;
  }

  /** Narrows the waits and the comparison to these tables, for a config that filters. */
  public Sink expectOnly(String... tables) {
    return expect(List.of(tables)::contains);
  }

  public Sink expect(Predicate<String> tables) {
    return expectIn((database, table) -> tables.test(table));
  }

  /** By the source's database and the table's name. */
  public Sink expectIn(BiPredicate<String, String> tables) {
    expected = tables;
    return this;
  }

  public Sink start() {
    connector.start();
    return this;
  }

  public StoredState state() {
    String database =
        connector.config().getOrDefault("state.database", StoredState.DEFAULT_DATABASE);
    return new StoredState(target, database, connector.name());
  }

  public StateRow checkpoint() {
    return state().checkpoint().orElseThrow();
  }

  /** The rows of {@code table_status} for the first database, by table name. */
  public Map<String, StateRow> tableStatus() {
    return state().tables(database());
  }

  public void awaitState(String table, String state) {
    pipeline.await(
        table + " is " + state,
        () ->
            Stream.ofNullable(tableStatus().get(table))
                .anyMatch(row -> row.text("state").equals(state)));
  }

  /** Waits until the table is set aside, and gives the reason. */
  public String awaitSetAside(String table) {
    pipeline.await(
        table + " is set aside",
        () ->
            Stream.ofNullable(tableStatus().get(table))
                .anyMatch(
                    row ->
                        row.text("state").equals("diverged")
                            && row.text("reason").startsWith("Set aside. ")));
    return tableStatus().get(table).text("reason");
  }

  /** Waits until SHOW CREATE TABLE prints the same on both servers for the first database. */
  public void awaitSameDefinitions() {
    awaitCaughtUp();
    try {
      pipeline.await(
          "the definitions are the same",
          () ->
              printed(target, database()).equals(printed(pipeline.source(), pipeline.database())));
    } catch (AssertionError e) {
      assertThat(printed(target, database()))
          .as("%s", e.getMessage().lines().findFirst().orElse(""))
          .containsAllEntriesOf(printed(pipeline.source(), pipeline.database()));
      throw e;
    }
  }

  private Map<String, String> printed(MySqlServer server, String database) {
    return ShowCreate.of(server, database, table -> expected.test(pipeline.database(), table));
  }

  /** Waits until no table that the source has now is left to copy. */
  public void awaitCopied() {
    awaitTables("copied", (table, row) -> !row.text("state").equals("copying"));
  }

  public void awaitVerified() {
    awaitTables("verified", (table, row) -> row.text("state").equals("verified"));
  }

  /** Waits for a clean pass that ends after now. Set {@code checksum.interval.ms} low for it. */
  public void awaitVerifiedAgain() {
    awaitPass(false);
  }

  /** As {@link #awaitVerifiedAgain}, but a table that is found to differ ends its wait too. */
  public void awaitCheckedAgain() {
    awaitPass(true);
  }

  private void awaitPass(boolean orDiverged) {
    Map<String, String> before =
        state().tables().stream()
            .collect(Collectors.toMap(Sink::key, row -> row.text("last_verified_at")));
    awaitTables(
        "verified again",
        (key, row) ->
            (orDiverged && row.text("state").equals("diverged"))
                || (row.text("state").equals("verified")
                    && !row.text("last_verified_at").equals(before.get(key))));
  }

  /** Waits until the sink has applied all that the source has logged by now. */
  public void awaitCaughtUp() {
    awaitReached(BinlogMark.of(pipeline.source()));
  }

  public void awaitReached(BinlogMark mark) {
    pipeline.await(connector.name() + " reaches " + mark, () -> state().hasReached(mark));
  }

  /** Waits until the worker has handed the sink every record that the topic holds now. */
  public void awaitTopicRead() {
    String metrics = "kafka.connect:type=sink-task-metrics,connector=" + connector.name() + ",*";
    int records = pipeline.kafka().read(pipeline.topic()).size();
    pipeline.await(
        connector.name() + " has read " + records + " records",
        () -> pipeline.worker().jmx().number(metrics, "sink-record-send-total") >= records);
  }

  /** Waits until all is copied and applied, then compares every database. Stop writers first. */
  public void awaitEqual() {
    awaitCaughtUp();
    awaitCopied();
    pipeline.databases().forEach(database -> compare(database).requireEqual());
  }

  public Comparison compare(String sourceDatabase) {
    return Comparison.of(
        pipeline.source(),
        sourceDatabase,
        target,
        copyOf(sourceDatabase),
        table -> expected.test(sourceDatabase, table));
  }

  public String awaitFailure() {
    return connector.awaitFailure();
  }

  private void awaitTables(String what, BiPredicate<String, StateRow> ready) {
    boolean folds = Stream.of(pipeline.source(), target).anyMatch(MySqlServer::ignoresNameCase);
    pipeline.await(
        "the tables of " + connector.name() + " are " + what,
        () -> {
          Map<String, StateRow> rows =
              state().tables().stream().collect(Collectors.toMap(Sink::key, row -> row));
          return pipeline.databases().stream()
                  .flatMap(
                      d ->
                          pipeline.source().tables(d).stream()
                              .filter(t -> expected.test(d, t))
                              .map(t -> copyOf(d) + "." + t))
                  .map(key -> folds ? key.toLowerCase(Locale.ROOT) : key)
                  .allMatch(key -> rows.containsKey(key) && ready.test(key, rows.get(key)))
              && state().checkpoint().isPresent();
        });
  }

  private static String key(StateRow row) {
    return row.text("table_schema") + "." + row.text("table_name");
  }

  String describe() {
    String tables =
        state().tables().stream()
            .sorted(Comparator.comparing(row -> row.text("state")))
            .limit(40)
            .map(row -> "\n  " + row)
            .collect(Collectors.joining());
    return connector.describe()
        + "\ncheckpoint: "
        + state().checkpoint()
        + "\ntable_status:"
        + tables;
  }
}
