package dev.lockstep.testbed.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.lockstep.common.table.TableId;
import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.compare.Comparison;
import dev.lockstep.testbed.state.StateRow;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.Executable;

/** Runs the files in {@code cases/} through real servers. */
class CasesIT {
  @TestFactory
  Stream<DynamicTest> endsEqualAndVerified() throws IOException {
    List<SqlCase> cases = SqlCase.selected().stream().filter(c -> c.refusal().isEmpty()).toList();
    return cases.stream()
        .collect(Collectors.groupingBy(c -> List.of(c.settings("source"), c.settings("sink"))))
        .entrySet()
        .stream()
        .flatMap(
            group ->
                Format.selected()
                    .limit(group.getKey().stream().allMatch(Map::isEmpty) ? Long.MAX_VALUE : 1)
                    .flatMap(
                        format -> replicateTogether(casesFor(format, group.getValue()), format)));
  }

  /** A converter sees only columns' types and names, so the other cases run in one format. */
  private static List<SqlCase> casesFor(Format format, List<SqlCase> cases) {
    return format == Format.selected().findFirst().orElseThrow()
        ? cases
        : cases.stream().filter(c -> c.name().matches("(type|name)-.*")).toList();
  }

  /**
   * One pair of connectors carries all cases with the same settings, since each new connector costs
   * a rebalance.
   */
  private static Stream<DynamicTest> replicateTogether(List<SqlCase> cases, Format format) {
    if (cases.isEmpty()) {
      return Stream.empty();
    }
    try (Pipeline pipeline = Pipeline.create().config(format.config())) {
      Map<SqlCase, String> databases = new LinkedHashMap<>();
      cases.forEach(c -> databases.put(c, pipeline.addDatabase(c.suffix())));
      databases.forEach((c, database) -> pipeline.source().script(database, c.copied()));
      pipeline.sinkConfig("checksum.on.mismatch", "report");
      cases.get(0).settings("source").forEach(pipeline::sourceConfig);
      cases.get(0).settings("sink").forEach(pipeline::sinkConfig);
      pipeline.sourceConfig(
          "table.exclude.list",
          cases.stream()
              .flatMap(
                  c -> c.excluded().map(pattern -> databases.get(c) + "\\." + pattern).stream())
              .collect(Collectors.joining(",")));
      pipeline
          .sink()
          .expectIn(
              (database, table) ->
                  cases.stream()
                      .allMatch(c -> !databases.get(c).equals(database) || c.compares(table)));
      pipeline.sourceConfig("checksum.interval.ms", 1000).start().awaitVerified();
      Copies copies = format.isJson() ? Copies.fromNowOn(pipeline) : null;
      databases.forEach((c, database) -> pipeline.source().script(database, c.streamed()));
      pipeline.awaitCaughtUp().awaitCopied().sink().awaitCheckedAgain();
      cases.forEach(
          c ->
              c.aside()
                  .ifPresent(table -> awaitSetAsideOrVerified(pipeline, databases.get(c), table)));
      Set<TableId> copied = copies == null ? Set.of() : copies.tables();
      return cases.stream()
          .map(c -> test(c, format, () -> assertEqual(pipeline, c, databases.get(c), copied)));
    }
  }

  private static void awaitSetAsideOrVerified(Pipeline pipeline, String database, String table) {
    pipeline.await(
        table + " is set aside or verified",
        () ->
            Stream.ofNullable(
                    pipeline.sink().state().tables(pipeline.sink().copyOf(database)).get(table))
                .anyMatch(status -> isSetAside(status) || status.text("state").equals("verified")));
  }

  private static boolean isSetAside(StateRow status) {
    return status.text("state").equals("diverged")
        && status.text("reason").startsWith("Set aside. ");
  }

  private static void assertEqual(
      Pipeline pipeline, SqlCase sqlCase, String database, Set<TableId> copied) {
    Sink sink = pipeline.sink();
    Map<String, StateRow> statuses = sink.state().tables(sink.copyOf(database));
    Predicate<String> compared =
        table ->
            sqlCase.compares(table)
                || (statuses.containsKey(table) && !isSetAside(statuses.get(table)));
    assertThat(statuses).isNotEmpty();
    Comparison.of(
            pipeline.source(),
            database,
            sink.target(),
            sink.copyOf(database),
            compared,
            !sqlCase.comparesStoredOnly())
        .requireEqual();
    assertThat(statuses.values())
        .filteredOn(status -> compared.test(status.text("table_name")))
        .allSatisfy(status -> assertThat(status.number("mismatches")).isZero())
        .allSatisfy(status -> assertThat(status.text("state")).isEqualTo("verified"));
    assertThat(
            copied.stream()
                .filter(t -> t.database().equals(database))
                .map(TableId::name)
                .filter(sqlCase::compares))
        .as("tables that were copied again")
        .isSubsetOf(sqlCase.copiedAgain());
  }

  @TestFactory
  Stream<DynamicTest> isRefusedAndLeavesTheTargetAsItWas() throws IOException {
    return SqlCase.selected().stream()
        .filter(c -> c.refusal().isPresent())
        .flatMap(
            c ->
                Format.selected()
                    .filter(Format::isJson)
                    // The source refuses before any converter sees a record.
                    .limit(1)
                    .map(format -> test(c, format, () -> refuse(c, format))));
  }

  private static void refuse(SqlCase sqlCase, Format format) {
    try (Pipeline pipeline = Pipeline.create().config(format.config())) {
      Sink sink = pipeline.sink();
      String firstHalf = pipeline.source().freshDatabase();
      pipeline.source().script(firstHalf, sqlCase.copied());
      pipeline.source().script(pipeline.database(), sqlCase.copied());
      pipeline.start().awaitVerified();

      pipeline.source().script(pipeline.database(), sqlCase.streamed());

      assertThat(pipeline.awaitSourceFailure()).contains(sqlCase.refusal().orElseThrow());
      assertThat(pipeline.records("c", "u", "d")).isEmpty();
      sink.awaitTopicRead();
      Comparison.of(pipeline.source(), firstHalf, sink.target(), sink.database()).requireEqual();
    }
  }

  /** Maven reports a dynamic test by its number, so a failure has to name its file. */
  private static DynamicTest test(SqlCase sqlCase, Format format, Executable body) {
    String name = sqlCase.name() + " as " + format;
    return dynamicTest(
        name,
        () -> {
          try {
            body.execute();
          } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(name + ": " + e.getMessage(), e);
          }
        });
  }
}
