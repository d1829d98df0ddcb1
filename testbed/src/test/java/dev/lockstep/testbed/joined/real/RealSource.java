package dev.lockstep.testbed.joined.real;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.joined.Platform;

final class RealSource extends RealConnector implements Platform.Source {
  private static final String RECOPY =
      """
      {"v":1,"connector":%s,"offset":9223372036854775807,"catalog":false,\
      "needs":[{"kind":"RECOPY","table":%s,"keys":{"after":null,"upTo":null},"keyShape":""}]}
      """;

  private static final String TABLE = "{\"database\":\"%s\",\"name\":\"%s\"}";

  RealSource(Pipeline pipeline) {
    super(pipeline, pipeline.sourceConnector());
    set("checksum.interval.ms", 1000);
  }

  @Override
  public void start() {
    pipeline.startSource();
  }

  @Override
  public void resetOffsets() {
    pipeline.worker().client().resetOffsets(name());
  }

  @Override
  public boolean hasOffset() {
    return !pipeline.worker().client().offsets(name()).isEmpty();
  }

  /** A task that is still starting misses a request, so this asks until it is answered. */
  @Override
  public void recopy(String table, String reader) {
    String request =
        RECOPY.formatted(
            reader == null ? null : '"' + reader + '"',
            table == null ? null : TABLE.formatted(pipeline.database(), table));
    int before = pipeline.records("recopy").size();
    pipeline.await(
        "the source announces the copy",
        () -> {
          pipeline.kafka().write(pipeline.topic() + ".requests", request);
          return pipeline.records("recopy").size() > before;
        });
  }
}
