package dev.lockstep.source.offset;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far the first copy or a checksum pass has come. Tables are taken in a fixed order and only a
 * few at once, so the cursor stays small however many tables there are.
 *
 * @param open the first few unfinished tables
 * @param more whether the tables after them are still to be scanned
 * @param passEnded when the last checksum pass ended, in epoch milliseconds; 0 if none has
 * @param answers where in the topic the latest answers to requests end, so that the next run does
 *     not serve those requests again; null if unknown
 */
public record Cursor(
    @JsonProperty("sweep") Pass pass,
    List<Open> open,
    boolean more,
    long passEnded,
    @JsonProperty("x-answers") @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable Map<String, Long> answers) {
  static final Cursor START = new Cursor(Pass.COPY, List.of(), true, 0);

  public Cursor {
    requireNonNull(pass);
    open = List.copyOf(open);
  }

  public Cursor(Pass pass, List<Open> open, boolean more, long passEnded) {
    this(pass, open, more, passEnded, null);
  }

  public Cursor withAnswers(Map<String, Long> latest) {
    return new Cursor(pass, open, more, passEnded, latest);
  }

  /** The kind of full pass in progress. */
  public enum Pass {
    COPY,
    CHECKSUM,
    NONE
  }

  /** A table that is done up to the key {@code after}, or not begun. */
  public record Open(
      TableId table, @Nullable Row after, @JsonProperty("keyShape") String keySignature) {}
}
