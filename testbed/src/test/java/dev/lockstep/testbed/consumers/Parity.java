package dev.lockstep.testbed.consumers;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.testbed.Publisher;
import dev.lockstep.testbed.Publisher.Event;
import dev.lockstep.testbed.kafka.KafkaBroker;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Compares the publisher's records with Debezium's, apart from the differences that the docs list.
 */
final class Parity {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Values that Debezium changes and the publisher does not, by the text of their difference. */
  private static final Pattern LISTED =
      Pattern.compile(
          String.join(
              "|",
              // YEAR 0000, a date in the year 0, and in a snapshot a day that the Gregorian reform
              // left out
              ".*/y: 0 but (1900|2000)",
              ".*/dt4: (-62167219200000+|\"0000-01-01T.*) but .*",
              "t r/.*/dt?: (-12220156800000+|-141432|\"1582-10-.*) but .*",
              // In a snapshot, a FLOAT has six digits, and a DOUBLE(M,D) D decimals.
              "t r/.*/(f|fs|ds): \\S+ but [-0-9.E]+",
              // latin1's five unassigned bytes; a snapshot is decoded by MySQL's tables, not Java's
              ".*/l1: .* but \".*\uFFFD.*",
              "t r/.*/sj: \"＼\" but .*",
              // A backslash in a label is doubled.
              ".*/odd(/parameters/allowed)?: .*x\\\\\\\\y.* but .*",
              // In JSON, a huge number is written out, a negative time garbled, and a binary string
              // bare.
              ".*/j: .*(1e308|-12:00:00.5|base64:type15:).* but .*",
              // 24:00:00 as an ISO time
              ".*/t0: null but \"00:00:00Z\""),
          Pattern.DOTALL);

  private final Set<String> differences = new LinkedHashSet<>();

  private Parity() {}

  static List<String> of(String table, List<Event> ours, List<Event> theirs) {
    Parity parity = new Parity();
    if (!ours.stream().map(Event::op).toList().equals(theirs.stream().map(Event::op).toList())) {
      return List.of(
          table
              + ": operations "
              + ours.stream().map(Event::op).toList()
              + " but "
              + theirs.stream().map(Event::op).toList());
    }
    for (int i = 0; i < ours.size(); i++) {
      parity.compare(
          table + " " + ours.get(i).op(), comparable(ours.get(i)), comparable(theirs.get(i)));
    }
    return List.copyOf(parity.differences);
  }

  /**
   * Debezium also has transactions that change no captured table, which the publisher leaves out.
   */
  static List<String> ofTransactions(Publisher publisher, UnaryOperator<String> theirs) {
    KafkaBroker kafka = publisher.pipeline().kafka();
    String topic = publisher.prefix() + ".transaction";
    List<Event> ours = Publisher.read(kafka, topic);
    List<Event> all = Publisher.read(kafka, theirs.apply(topic));
    Set<JsonNode> ids =
        all.stream()
            .filter(event -> event.at("/event_count").asLong() > 0)
            .map(event -> event.at("/id"))
            .collect(Collectors.toSet());
    List<String> differences =
        new ArrayList<>(
            of(
                "transaction",
                ours,
                all.stream().filter(event -> ids.contains(event.at("/id"))).toList()));
    String beats = "__debezium-heartbeat." + publisher.prefix();
    differences.addAll(
        of(
            "heartbeat",
            Publisher.read(kafka, beats).subList(0, 1),
            Publisher.read(kafka, theirs.apply(beats)).subList(0, 1)));
    return differences;
  }

  private static JsonNode comparable(Event event) {
    ObjectNode all = JSON.createObjectNode();
    all.set("key", event.key());
    all.set("value", event.value());
    all.set("headers", JSON.valueToTree(event.headers()));
    if (event.at("") instanceof ObjectNode envelope) {
      envelope.remove(List.of("ts_ms", "ts_us", "ts_ns"));
    }
    if (event.at("/source") instanceof ObjectNode source) {
      source.remove(
          List.of("version", "server_id", "file", "pos", "row", "thread", "ts_us", "ts_ns"));
      if (event.op().equals("r")) {
        source.remove(List.of("snapshot", "ts_ms"));
      }
    }
    return all;
  }

  private void compare(String path, JsonNode ours, JsonNode theirs) {
    if (ours.isObject() && theirs.isObject()) {
      Set<String> names = new LinkedHashSet<>();
      Stream.of(ours, theirs).forEach(node -> node.fieldNames().forEachRemaining(names::add));
      if (ours.path("optional").asBoolean() && !ours.has("default")) {
        names.remove("default");
      }
      names.forEach(name -> compare(path + "/" + name, ours.path(name), theirs.path(name)));
    } else if (ours.isArray() && theirs.isArray() && ours.size() == theirs.size()) {
      for (int i = 0; i < ours.size(); i++) {
        compare(path + "/" + ours.get(i).path("field").asText(), ours.get(i), theirs.get(i));
      }
    } else if (!spelling(ours).equals(spelling(theirs))) {
      String difference = "%s: %.300s but %.300s".formatted(path, ours, theirs);
      if (!LISTED.matcher(difference).matches()) {
        differences.add(difference);
      }
    }
  }

  /** Without the prefixes' difference, JSON's spaces, and the zeros that end a timestamp. */
  private static String spelling(JsonNode value) {
    String text = value.toString();
    if (value.isTextual() && value.asText().matches("(?s)[{\\[].*")) {
      return text.replaceAll("([:,]) +", "$1");
    }
    return text.replaceFirst("(_|_u005f)p(\\d)", "$1d$2")
        .replaceFirst("(?<=:\\d\\d)(\\.0+|(\\.\\d*?)0+)Z\"$", "$2Z\"");
  }
}
