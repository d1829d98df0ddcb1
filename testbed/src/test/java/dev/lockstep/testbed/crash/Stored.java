package dev.lockstep.testbed.crash;

import com.fasterxml.jackson.databind.JsonNode;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import java.util.Optional;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.common.position.Position;
import org.apache.kafka.common.TopicPartition;

/** What Kafka holds of a pipeline's offsets. */
final class Stored {
  private Stored() {}

  static Optional<Position> sourcePosition(Pipeline pipeline) {
    JsonNode offsets = pipeline.worker().client().offsets(pipeline.sourceConnector().name());
    return Optional.ofNullable(offsets.at("/0/offset/position").textValue()).map(Position::parse);
  }

  /** The offset of the sink's consumer group; -1 if it has none. */
  static long sinkOffset(Pipeline pipeline) {
    OffsetAndMetadata committed =
        pipeline
            .kafka()
            .admin()
            .listConsumerGroupOffsets("connect-" + pipeline.sink().connector().name())
            .partitionsToOffsetAndMetadata()
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .get(new TopicPartition(pipeline.topic(), 0));
    return committed == null ? -1 : committed.offset();
  }
}
