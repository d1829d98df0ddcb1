package dev.lockstep.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Follows the advice in a sink's refusal to the letter. */
public final class Advice {
  private static final Pattern MOVE = Pattern.compile("PATCH (/connectors/\\S+) with (\\{.*})");

  private Advice() {}

  /** Sends the request that the refusal gives, which must come before its offer of force. */
  public static void moveOffset(Pipeline pipeline, Sink sink, String refusal) {
    Matcher request = MOVE.matcher(refusal);
    assertThat(request.find()).as(refusal).isTrue();
    assertThat(request.start()).isLessThan(refusal.indexOf("force=true"));
    sink.connector().stop();
    try {
      Object body = new ObjectMapper().readTree(request.group(2));
      pipeline.worker().client().request("PATCH", request.group(1), body);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
    sink.start();
  }

  /** The ids of the rows that the sink has saved, in order. */
  public static List<String> savedIds(Sink sink) {
    return sink.target()
        .column(
            "SELECT CAST(row_data->>'$.id' AS SIGNED) FROM _lockstep.displaced_rows"
                + " WHERE connector = ? ORDER BY 1",
            sink.connector().name());
  }
}
