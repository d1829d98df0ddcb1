package dev.lockstep.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.net.URLEncoder;
import org.apache.kafka.connect.errors.ConnectException;

/** The three calls of the Schema Registry API that a converter needs. */
final class Registry {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final RegistryHttp http;
  private final boolean autoRegister;

  Registry(AvroConfig config) {
    http = new RegistryHttp(config);
    autoRegister = config.autoRegister();
  }

  int idOf(String subject, String schema) {
    String path = "/subjects/" + URLEncoder.encode(subject, UTF_8).replace("+", "%20");
    RegistryHttp.Answer answer =
        http.call(
            autoRegister ? path + "/versions" : path,
            JSON.createObjectNode().put("schema", schema).toString());
    JsonNode id = parse(answer).path("id");
    if (answer.status() == 200 && id.isInt()) {
      return id.intValue();
    }
    String action = (autoRegister ? "register" : "look up") + " a schema under subject " + subject;
    if (answer.status() == 409) {
      throw refusal(
          action,
          answer,
          "A topic with several record types needs"
              + " value.subject.name.strategy=TopicRecordNameStrategy, the default; otherwise relax"
              + " the subject's compatibility level.");
    }
    if (answer.status() == 404 && !autoRegister) {
      throw refusal(
          action,
          answer,
          "Set %s=true, or register this schema: %s".formatted(AvroConfig.AUTO_REGISTER, schema));
    }
    throw refusal(
        action, answer, "Check that " + AvroConfig.URL + " is the root of a Schema Registry API.");
  }

  String schemaOf(int id) {
    RegistryHttp.Answer answer = http.call("/schemas/ids/" + id, null);
    JsonNode body = parse(answer);
    if (answer.status() != 200 || !body.path("schema").isTextual()) {
      throw refusal(
          "fetch schema " + id,
          answer,
          "Check that " + AvroConfig.URL + " names the registry that the topic's writer uses.");
    }
    if (!body.path("schemaType").asText("AVRO").equals("AVRO")
        || !body.path("references").isEmpty()) {
      throw new ConnectException(
          "Schema %d is not Avro, or refers to other schemas. Read this topic with another converter."
              .formatted(id));
    }
    return body.path("schema").textValue();
  }

  private static JsonNode parse(RegistryHttp.Answer answer) {
    try {
      return JSON.readTree(answer.body());
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  private static ConnectException refusal(String action, RegistryHttp.Answer answer, String fix) {
    boolean denied = answer.status() == 401 || answer.status() == 403;
    return new ConnectException(
        "Could not %s: the schema registry at %s answered %d (%s). %s"
            .formatted(
                action,
                answer.url(),
                answer.status(),
                parse(answer).path("message").asText("not a registry's answer"),
                denied
                    ? "Check %s or %s, and that account's rights."
                        .formatted(AvroConfig.USER_INFO, AvroConfig.TOKEN)
                    : fix));
  }
}
