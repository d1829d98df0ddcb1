package dev.lockstep.common.sequence;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.ObjectChanges;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.TableFilter;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How far the target has come. It commits in the same transaction as the changes that it covers,
 * and never before the copied ranges that it covers.
 *
 * @param offset the next offset to read; -1 before the first start
 * @param sourceTime the source's clock up to which all commits are applied; 0 if unknown
 * @param scope what the source captures, once a schema record of all its tables has been applied
 * @param selection the sink's table filter and renames when that schema record was applied
 * @param checksums whether the source runs checksum passes
 * @param rescue whether the sink has had a stop point ever since it joined the stream
 * @param shape the signature of the sink's shape, once a schema record of all tables has been
 *     applied in it; null for whole tables
 * @param copies null until a schema record of all tables has been applied in this stream
 * @param doubts what the sink's selection remembers; null if it withholds nothing
 * @param objectChanges from the last heartbeat; null until one has told them
 * @param safeguards the sink's settings that hold changes back, for whoever must make its config
 *     again
 */
public record Checkpoint(
    String topic,
    String topicId,
    long offset,
    long sourceTime,
    @JsonProperty("gate") SequencerState sequencer,
    @Nullable TableFilter scope,
    String selection,
    boolean checksums,
    @Nullable Intent intent,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean rescue,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String shape,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Copies copies,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String doubts,
    @JsonProperty("x-objectChanges") @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable ObjectChanges objectChanges,
    @JsonProperty("x-safeguards") @JsonInclude(JsonInclude.Include.NON_EMPTY)
        Map<String, String> safeguards) {

  public static final Checkpoint NONE =
      new Checkpoint(
          "",
          "",
          -1,
          0,
          SequencerState.EMPTY,
          null,
          "",
          false,
          null,
          false,
          null,
          null,
          null,
          null,
          Map.of());

  public Checkpoint {
    safeguards = Objects.requireNonNullElse(safeguards, Map.of());
  }

  /**
   * The checkpoint of a sink that is yet to join a topic, and remembers only what it withholds.
   *
   * @param shape null if its patterns and filters are new to that topic
   */
  public static Checkpoint before(String topic, @Nullable String shape, @Nullable String doubts) {
    return new Checkpoint(
        topic,
        "",
        -1,
        0,
        SequencerState.EMPTY,
        null,
        "",
        false,
        null,
        false,
        shape,
        null,
        doubts,
        null,
        Map.of());
  }

  /** Returns the extent of the sink's topic, or throws unless reading can go on at {@code next}. */
  public TopicExtent requireIn(String configured, @Nullable TopicExtent extent, long next)
      throws IOException {
    if (sequencer.position() == null) {
      return StreamReader.requireTopic(configured, extent);
    } else if (!topic.equals(configured)) {
      throw CannotResume.inStream(
          "Reading cannot go on in topic '%s' after position %s: the checkpoint belongs to topic '%s'. If that is the one meant, correct `topics`."
              .formatted(configured, sequencer.position(), topic));
    }
    return StreamReader.requireRecords(topic, extent, topicId, next, sequencer);
  }

  /** Whether reading can go on at this checkpoint. */
  public boolean isIn(String configured, @Nullable TopicExtent extent) {
    return topic.equals(configured) && TopicExtent.loss(extent, topicId, offset) == null;
  }

  /** Where the last whole copy that the sink took begins in the topic; null if it knows of none. */
  public Copies.@Nullable Start wholeCopy() {
    return copies == null ? null : copies.whole();
  }

  /**
   * Stored before the sink runs DDL. MySQL commits DDL by itself, so after a crash the statement
   * may have run although the checkpoint lies before it.
   *
   * @param preDdlFingerprint a hash of the affected tables before the statement; if it differs now,
   *     the statement has run
   */
  public record Intent(Position txn, @JsonProperty("witness") String preDdlFingerprint) {}
}
