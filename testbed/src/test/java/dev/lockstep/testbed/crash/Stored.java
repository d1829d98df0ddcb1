package dev.lockstep.testbed.crash;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.position.Position;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Sink;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** What Kafka holds of a pipeline's offsets. */
final class Stored {
  private Stored() {}

  static Optional<Position> sourcePosition(Pipeline pipeline) {
    JsonNode offsets = pipeline.worker().client().offsets(pipeline.sourceConnector().name());
    return Optional.ofNullable(offsets.at("/0/offset/position").textValue()).map(Position::parse);
  }

  /** Every position that the source has stored, in order. */
  static List<Position> sourcePositions(Pipeline pipeline) throws Exception {
    List<Position> positions = new ArrayList<>();
    ObjectMapper json = new ObjectMapper();
    for (String topic : pipeline.kafka().admin().listTopics().names().get()) {
      if (topic.matches("connect-\\d+-offsets")) {
        for (ConsumerRecord<byte[], byte[]> record : pipeline.kafka().read(topic)) {
          if (json.readTree(record.key())
              .path(0)
              .asText()
              .equals(pipeline.sourceConnector().name())) {
            positions.add(Position.parse(json.readTree(record.value()).path("position").asText()));
          }
        }
      }
    }
    return positions;
  }

  /** The offset of the sink's consumer group; -1 if it has none. */
  static long sinkOffset(Pipeline pipeline, Sink sink) {
    OffsetAndMetadata committed =
        pipeline
            .kafka()
            .admin()
            .listConsumerGroupOffsets("connect-" + sink.connector().name())
            .partitionsToOffsetAndMetadata()
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .get(new TopicPartition(pipeline.topic(), 0));
    return committed == null ? -1 : committed.offset();
  }
}
