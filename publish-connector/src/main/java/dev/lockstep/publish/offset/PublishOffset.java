package dev.lockstep.publish.offset;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import dev.lockstep.publish.read.Bookmark;
import dev.lockstep.publish.tables.PublishedTables;
import dev.lockstep.publish.tables.TableHistory;
import java.util.AbstractMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How far the publisher has come. It is stored as JSON, so its components' names are part of the
 * format.
 *
 * @param event the number of the last event that was published of the unit after the bookmark; -1
 *     if none was. Events are numbered by the unit's rows, so no setting changes their numbers.
 * @param tables where the history has the tables' states; null before the first table
 * @param catalogFor see {@link PublishedTables#catalogFor}
 * @param sourceTime the source's clock at the bookmark; 0 if unknown
 * @param scope what the source captures, if the bookmark's sequencer does not say so; else null
 */
public record PublishOffset(
    String topicId,
    Bookmark bookmark,
    long event,
    TableHistory.@Nullable Range tables,
    String catalogFor,
    long sourceTime,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable TableFilter scope) {
  private static final int VERSION = 2;

  public static PublishOffset at(String topicId, long offset) {
    return new PublishOffset(topicId, Bookmark.at(offset), -1, null, "", 0, null);
  }

  /** What the source captures; null if the stream has not said. */
  public @Nullable TableFilter captured() {
    return scope == null ? bookmark.sequencer().scope() : scope;
  }

  public static Map<String, ?> partition(String topic) {
    return Map.of("topic", topic);
  }

  /**
   * Every event carries an offset and Connect stores few, so the JSON is made only when it is read.
   */
  public Map<String, ?> encode() {
    return new AbstractMap<String, Object>() {
      @Override
      public Set<Map.Entry<String, Object>> entrySet() {
        return Map.<String, Object>of("v", VERSION, "state", Json.write(PublishOffset.this))
            .entrySet();
      }
    };
  }

  public static PublishOffset decode(Map<String, ?> stored) {
    try {
      if (!(stored.get("v") instanceof Number version
          && stored.get("state") instanceof String state)) {
        throw new IllegalArgumentException("it lacks 'v' or 'state'");
      }
      NewerFormat.requireAtMost(VERSION, version.longValue());
      return Json.read(state, PublishOffset.class);
    } catch (NewerFormat e) {
      throw e.refusal("The publisher's offset");
    } catch (IllegalArgumentException e) {
      throw new Refusal(
          "The offset is not a publisher's: %s. Give one that this connector has stored, or reset its offsets."
              .formatted(e.getMessage()));
    }
  }
}
