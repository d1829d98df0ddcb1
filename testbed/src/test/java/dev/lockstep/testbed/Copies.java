package dev.lockstep.testbed;

import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import java.util.Set;
import java.util.stream.Collectors;

/** Tells which tables the source has copied, since a second copy would hide a wrong replay. */
public final class Copies {
  private final Pipeline pipeline;
  private final int earlier;

  private Copies(Pipeline pipeline) {
    this.pipeline = pipeline;
    this.earlier = pipeline.records("range").size();
  }

  /** The topic must hold JSON. */
  public static Copies fromNowOn(Pipeline pipeline) {
    return new Copies(pipeline);
  }

  public Set<TableId> tables() {
    return pipeline.records("range").stream()
        .skip(earlier)
        .map(record -> (Message.Range) Json.read(record.get("body").asText(), Message.class))
        .map(range -> range.chunk().table())
        .collect(Collectors.toSet());
  }

  public Set<String> names() {
    return tables().stream().map(TableId::name).collect(Collectors.toSet());
  }
}
