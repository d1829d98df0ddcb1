package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.values.RandomTables;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code -Dvalues.seed} and {@code -Dvalues.tables} give other and more tables. */
class RandomValuesIT {
  private static final long SEED = Long.getLong("values.seed", 1);
  private static final int TABLES = Integer.getInteger("values.tables", 40);

  @ParameterizedTest(name = "schemas.enable={0}, {1} copied rows to a record")
  @CsvSource({"false, 1000", "true, 1"})
  void everyTypeAndCharsetArrivesExactlyByCopyAndByStream(boolean schemas, int packed) {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("rows.per.record", packed)) {
      RandomTables random = new RandomTables(SEED + packed + (schemas ? 1 : 0), pipeline.source());
      List<String> copied = new ArrayList<>(List.of(RandomTables.SESSION));
      List<String> streamed = new ArrayList<>(copied);
      for (int i = 0; i < TABLES; i++) {
        RandomTables.Table table = i % 5 == 4 ? random.keyless("t" + i) : random.keyed("t" + i);
        copied.addAll(List.of(table.create(), table.insert(25)));
        Stream.generate(table::change).limit(12).forEach(streamed::add);
      }
      pipeline.config(Map.of("value.converter.schemas.enable", Boolean.toString(schemas)));

      pipeline.sql(copied.toArray(String[]::new)).start().awaitVerified().awaitEqual();
      pipeline.sql(streamed.toArray(String[]::new)).awaitEqual();

      assertThat(pipeline.records(packed == 1 ? "r" : "rows")).hasSizeGreaterThan(TABLES / 2);
      assertThat(pipeline.records("c", "u", "d")).hasSizeGreaterThan(5 * TABLES);
    }
  }
}
