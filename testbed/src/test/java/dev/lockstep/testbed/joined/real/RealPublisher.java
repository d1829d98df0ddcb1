package dev.lockstep.testbed.joined.real;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.joined.Platform;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

final class RealPublisher extends RealConnector implements Platform.Publisher {
  private final String prefix;

  RealPublisher(Pipeline pipeline, Publisher publisher) {
    super(pipeline, publisher.connector());
    prefix = publisher.prefix();
  }

  @Override
  public void expectFailure() {
    connector.expectFailure();
  }

  @Override
  public String awaitFailure() {
    return connector.awaitFailure();
  }

  @Override
  public void resetOffsets() {
    pipeline.worker().client().resetOffsets(name());
  }

  @Override
  public List<Platform.Event> events() {
    return topics()
        .flatMap(topic -> Publisher.read(pipeline.kafka(), topic).stream())
        .filter(event -> !event.value().isNull())
        .map(RealPublisher::event)
        .toList();
  }

  private static Platform.Event event(Publisher.Event event) {
    return new Platform.Event(
        event.at("/source/pos").asLong(),
        event.at("/source/row").asInt(),
        asText(event.at("/before")),
        asText(event.at("/after")));
  }

  private static Map<String, String> asText(JsonNode image) {
    if (!image.isObject()) {
      return null;
    }
    Map<String, String> row = new HashMap<>();
    image.properties().forEach(field -> row.put(field.getKey(), field.getValue().asText(null)));
    return row;
  }

  @Override
  public String written() {
    return Stream.concat(topics(), Stream.of(pipeline.topic() + ".publishers"))
        .flatMap(topic -> pipeline.kafka().readCommitted(topic).stream())
        .flatMap(record -> Stream.of(record.key(), record.value()))
        .map(bytes -> bytes == null ? "" : new String(bytes, UTF_8))
        .collect(Collectors.joining());
  }

  private Stream<String> topics() {
    return pipeline
        .kafka()
        .admin()
        .listTopics()
        .names()
        .toCompletionStage()
        .toCompletableFuture()
        .join()
        .stream()
        .filter(topic -> topic.startsWith(prefix + "."));
  }
}
