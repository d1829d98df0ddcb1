package dev.lockstep.testbed.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.lockstep.common.table.TableId;
import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import dev.lockstep.testbed.compare.Comparison;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.Executable;

/** Runs the files in {@code cases/} through real servers, in every format. */
class CasesIT {
  @TestFactory
  Stream<DynamicTest> endsEqualAndVerified() throws IOException {
    List<SqlCase> cases = SqlCase.selected().stream().filter(c -> c.refusal().isEmpty()).toList();
    return cases.isEmpty()
        ? Stream.empty()
        : Format.selected().flatMap(format -> replicateTogether(cases, format));
  }

  /** One pair of connectors carries all cases, since each new connector costs a rebalance. */
  private static Stream<DynamicTest> replicateTogether(List<SqlCase> cases, Format format) {
    try (Pipeline pipeline = Pipeline.create().config(format.config())) {
      Map<SqlCase, String> databases = new LinkedHashMap<>();
      cases.forEach(c -> databases.put(c, pipeline.addDatabase(c.suffix())));
      databases.forEach((c, database) -> pipeline.source().script(database, c.copied()));
      pipeline.sinkConfig("checksum.on.mismatch", "report");
      pipeline.sourceConfig("checksum.interval.ms", 1000).start().awaitVerified();
      Copies copies = format.isJson() ? Copies.fromNowOn(pipeline) : null;
      databases.forEach((c, database) -> pipeline.source().script(database, c.streamed()));
      pipeline.awaitCaughtUp().awaitCopied().sink().awaitCheckedAgain();
      Set<TableId> copied = copies == null ? Set.of() : copies.tables();
      return cases.stream()
          .map(
              c ->
                  test(c, format, () -> assertEqual(pipeline.sink(), c, databases.get(c), copied)));
    }
  }

  private static void assertEqual(
      Sink sink, SqlCase sqlCase, String database, Set<TableId> copied) {
    assertThat(sink.compare(database).requireEqual().tables()).isPositive();
    assertThat(sink.state().tables(sink.copyOf(database)).values())
        .allSatisfy(status -> assertThat(status.number("mismatches")).isZero())
        .allSatisfy(status -> assertThat(status.text("state")).isEqualTo("verified"));
    assertThat(copied.stream().filter(t -> t.database().equals(database)).map(TableId::name))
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
