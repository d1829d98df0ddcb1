package dev.lockstep.sink.inbox;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.sequence.CannotResume;
import dev.lockstep.common.sequence.Decision;
import dev.lockstep.common.sequence.StreamReader;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.sink.config.SinkConfig;
import org.jspecify.annotations.Nullable;

/**
 * Tells records that Connect dropped before {@code put} from records that Kafka lost. The first are
 * still in the topic, so a restart brings them back and no new copy is needed.
 *
 * <p>Skipped offsets alone prove nothing: transaction markers and aborted records have offsets too.
 * They count as dropped records if the stream does not follow on after them.
 */
public final class DroppedRecords {
  private record Skipped(long first, long last) {}

  private final boolean possible;
  private @Nullable Skipped skipped;

  public DroppedRecords(boolean possible) {
    this.possible = possible;
  }

  /** Whether this config lets Connect drop a record and go on. */
  public static boolean arePossible(SinkConfig config) {
    return Settings.connectSetting(config, "errors.tolerance").equals("all")
        || !Settings.connectSetting(config, "transforms").isEmpty();
  }

  static Refusal refusal(long first, long last) {
    return new Refusal(
        ("Kafka Connect did not deliver %s of the topic to this sink. With errors.tolerance=all it"
             + " drops each record that a converter fails on, as when the schema registry refuses"
             + " the credentials; a transform can drop records too. The checkpoint stays before"
             + " them, so nothing is lost while the topic keeps them. Fix the converter, then"
             + " restart the task. To see the underlying error, restart it with"
             + " errors.tolerance=none and no transforms.")
            .formatted(
                first == last ? "offset " + first : "offsets %d to %d".formatted(first, last)));
  }

  /**
   * Passes the item to the reader. A gap right after skipped offsets means that Connect has dropped
   * records, and is refused as that.
   */
  public Decision accept(StreamReader reader, Inbox.Item item, long expectedOffset) {
    read(expectedOffset, item.offset());
    Envelope envelope = item.envelope();
    if (envelope == null) {
      throw StreamReader.unreadable(item.offset(), requireNonNull(item.defect()));
    } else if (reader.position() == null && precede(envelope)) {
      throw refusal();
    }
    boolean wasInGap = reader.inGap();
    Decision decision;
    try {
      decision = reader.accept(envelope, item.offset());
    } catch (CannotResume gap) {
      throw explain(gap);
    }
    if (!wasInGap && reader.inGap() && suspected()) {
      throw refusal();
    }
    judged(decision);
    return decision;
  }

  /** The refusal for a gap, which dropped records may have caused. */
  public Refusal explain(CannotResume gap) {
    return suspected() ? refusal() : gap;
  }

  /** Notes the offset of each record, before the sequencer sees it. */
  void read(long expected, long offset) {
    if (possible && skipped == null && offset > expected) {
      skipped = new Skipped(expected, offset - 1);
    }
  }

  /** A message that takes effect shows that the stream needed nothing from the skipped offsets. */
  void judged(Decision decision) {
    if (decision.message() != null) {
      skipped = null;
    }
  }

  /** While this holds, the checkpoint must stay where it is. */
  public boolean suspected() {
    return skipped != null;
  }

  /**
   * Whether records were dropped before this one, for a sink that has not joined the stream, so
   * that its sequencer cannot see a gap yet. Within a run, Kafka itself skips only a transaction
   * marker: one offset, and never the topic's first.
   */
  boolean precede(Envelope envelope) {
    return skipped != null
        && (skipped.first() == 0 || skipped.last() > skipped.first())
        && !(envelope.message() instanceof Message.Resume)
        && !(envelope.message() instanceof Message.Notice);
  }

  Refusal refusal() {
    Skipped offsets = requireNonNull(skipped);
    return refusal(offsets.first(), offsets.last());
  }
}
