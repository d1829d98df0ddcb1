package dev.lockstep.testbed.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Copies;
import dev.lockstep.testbed.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs only with {@code -Dsakila=DIRECTORY}, which holds Sakila's schema.sql and data.sql. */
@EnabledIfSystemProperty(named = "sakila", matches = ".+")
public class SakilaIT {
  public static void load(Pipeline pipeline) throws IOException {
    for (String file : List.of("schema.sql", "data.sql")) {
      String sql = Files.readString(Path.of(System.getProperty("sakila"), file));
      pipeline
          .source()
          .script(pipeline.database(), sql.replaceAll("\\bsakila(?=[.;])", pipeline.database()));
    }
  }

  @Test
  void staysEqualThroughDeletesOfRentalsAndAChangeOfACustomersId() throws IOException {
    try (Pipeline pipeline = Pipeline.create().sourceConfig("checksum.interval.ms", 1000)) {
      load(pipeline);
      pipeline.start().awaitVerified();
      Copies copies = Copies.fromNowOn(pipeline);

      pipeline.sql(
          "DELETE FROM rental WHERE rental_id % 10 = 0",
          "UPDATE customer SET customer_id = 9000 WHERE customer_id = 1",
          "UPDATE film SET film_id = 9000, title = 'RENUMBERED' WHERE film_id = 1",
          "UPDATE store SET store_id = 9 WHERE store_id = 1");

      pipeline.awaitEqual().sink().awaitVerifiedAgain();
      assertThat(pipeline.sink().compare(pipeline.database()).rows()).isGreaterThan(45_000);
      assertThat(copies.names()).isEmpty();
    }
  }
}
