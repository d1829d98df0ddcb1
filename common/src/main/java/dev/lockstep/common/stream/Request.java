package dev.lockstep.common.stream;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.shape.Shape;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.KeySignature;
import dev.lockstep.common.table.TableId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a sink or an operator asks of the source, on the requests topic.
 *
 * @param connector the sink that asks, or the one that an operator asks for; null for all sinks
 * @param offset the next offset that the sink will read, which tells the source whether an answer
 *     is already in its backlog; {@link #OPERATOR} for a request that is always served
 * @param catalog whether the definitions of all tables are wanted
 * @param waiting what the sink is waiting out, for {@code lockstep status}; the source ignores it
 * @param shape the sink's shape, for which the source is to compute checksums too
 * @param doubts a source's own doubts, which it reads back after a reset of its offsets
 * @param link how far the sink is from its target, by which the source is to space checksums
 */
public record Request(
    int v,
    @Nullable String connector,
    long offset,
    boolean catalog,
    List<Need> needs,
    @JsonProperty("x-outage") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Wait waiting,
    @JsonProperty("x-shape") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Shape shape,
    @JsonProperty("x-doubts") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String doubts,
    @JsonProperty("x-link") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Link link) {
  public static final int VERSION = 1;

  public static final long OPERATOR = Long.MAX_VALUE;

  /** The most needs that one request names, which keeps it well below the size of a record. */
  public static final int MAX_NEEDS = 500;

  public Request(@Nullable String connector, long offset, boolean catalog, List<Need> needs) {
    this(VERSION, connector, offset, catalog, needs, null, null, null, null);
  }

  public Request with(Shape own) {
    return new Request(
        v,
        connector,
        offset,
        catalog,
        needs,
        waiting,
        own.equals(Shape.WHOLE) ? null : own,
        doubts,
        link);
  }

  public Request with(@Nullable Link own) {
    return new Request(v, connector, offset, catalog, needs, waiting, shape, doubts, own);
  }

  /** Asks for nothing. A null wait says that the last one has ended. */
  public static Request reporting(String connector, long offset, @Nullable Wait waiting) {
    return new Request(VERSION, connector, offset, false, List.of(), waiting, null, null, null);
  }

  /** Asks for nothing, and only stores a source's doubts in the topic. */
  public static Request keeping(String source, String doubts) {
    return new Request(VERSION, source, 0, false, List.of(), null, null, doubts, null);
  }

  public static String topicFor(String streamTopic) {
    return streamTopic + ".requests";
  }

  /**
   * A needed range, and what the source is to send for it.
   *
   * @param table null for every table
   * @param keySignature the table's {@link KeySignature} when the range's ends were taken
   * @param buckets those of the range that are needed, if not all. Only a source that has sent
   *     their sums is asked so.
   */
  public record Need(
      Kind kind,
      @Nullable TableId table,
      KeyRange keys,
      @JsonProperty("keyShape") String keySignature,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Buckets buckets) {
    public Need(Kind kind, @Nullable TableId table, KeyRange keys, String keySignature) {
      this(kind, table, keys, keySignature, null);
    }

    public static Need whole(Kind kind, @Nullable TableId table) {
      return new Need(kind, table, KeyRange.ALL, "");
    }
  }

  /** What is wanted of a key range. */
  public enum Kind {
    COPY,
    CHECKSUM,
    /** A copy, and its checksum straight after. */
    REPAIR,
    /** A copy that replaces the rows even on sinks that have copied the table already. */
    RECOPY,
    /** The definition of a table that is set aside, in case it can be taken up again. */
    SCHEMA
  }
}
