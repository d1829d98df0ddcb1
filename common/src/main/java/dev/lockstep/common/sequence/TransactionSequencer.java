package dev.lockstep.common.sequence;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.FileId;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.wire.Fragments;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a topic's records a sink applies, so that each source transaction takes effect
 * once, whole and in binlog order. It does no I/O, and belongs to one thread.
 *
 * <p>The topic can hold a transaction several times: a producer repeats records, and a restarted
 * source task begins a new run from its last stored offset. Runs can also interleave, because
 * Connect does not fence a stale task. Each run numbers its records, which reveals repeats and
 * holes.
 *
 * <p>Invariants:
 *
 * <ol>
 *   <li>The applied position, {@link #position()}, covers the transactions that the target needs no
 *       more. It only grows, unless a new stream begins whose positions do not compare with it.
 *   <li>Only a trusted run's records are applied. A run is trusted if it began at or before the
 *       applied position and has had no hole since. All runs read the same binlog, which {@link
 *       Continuity} checks, so each transaction of a trusted run is either a repeat or the next one
 *       needed. Trust, once lost, never returns.
 *   <li>At most one unit (see {@link Decision}) is open, and all its records come from one run.
 *   <li>No needed transaction that a trusted run has delivered whole is skipped. If a run finishes
 *       one that is not the open unit, the sink rewinds to its checkpoint and reads the topic again
 *       with a {@link Preference} for that run. So no offset that a source task stores lies beyond
 *       the applied position.
 *   <li>A chunk or a schema read is applied only between transactions, and only from a run that
 *       stands at the applied position. Skipping one is safe, because the sink requests what it
 *       still needs.
 *   <li>A checkpoint is possible only where no unit is open, no hole is uncovered and no trusted
 *       run is inside a needed transaction. So a rewind always sees that transaction's first
 *       record.
 * </ol>
 */
public final class TransactionSequencer {
  private static final int MAX_RUNS = 8;

  /**
   * After a rewind, the transactions of {@code run} displace any other run's open unit, up to the
   * offset {@code until}.
   */
  public record Preference(String run, long until) {}

  private static final class Run {
    final String id;
    final Fragments fragments = new Fragments();

    /** The sequence number that is due. */
    long next;

    /** Where the last whole transaction ended; null once the run is not trusted. */
    @Nullable Position position;

    /** The id of the transaction that the run has begun and not yet finished. */
    @Nullable Position txn;

    /** The binlog file that it reads, if its source says so. */
    @Nullable FileId file;

    Run(String id, long next, @Nullable Position position, @Nullable FileId file) {
      this.file = file;
      this.id = id;
      this.next = next;
      this.position = position;
    }

    void distrust() {
      position = null;
      txn = null;
      fragments.clear();
    }
  }

  private final List<Run> runs = new ArrayList<>();
  private final @Nullable Preference preference;
  private String stream;
  private String serverUuid;
  private @Nullable Position position;
  private @Nullable TableFilter scope;
  private long movedAt;
  private @Nullable FileId movedIn;

  /** The run whose unit is open. */
  private @Nullable Run applying;

  private @Nullable String hole;

  public TransactionSequencer(SequencerState state, @Nullable Preference preference) {
    this.preference = preference;
    stream = state.stream();
    serverUuid = state.serverUuid();
    position = state.position();
    scope = state.scope();
    movedAt = state.movedAt();
    movedIn = state.movedIn();
    state
        .runs()
        .forEach(run -> runs.add(new Run(run.id(), run.next(), run.position(), run.file())));
  }

  public @Nullable Position position() {
    return position;
  }

  public String serverUuid() {
    return serverUuid;
  }

  /** Describes records that are missing, unless a trusted run has been heard from since. */
  public @Nullable String hole() {
    return hole;
  }

  /**
   * The state to checkpoint with the next offset. Null if a restart from that offset would miss the
   * start of a unit, or forget a hole.
   */
  public @Nullable SequencerState checkpointableState() {
    if (applying != null || hole != null || anyRunInNeededTransaction()) {
      return null;
    }
    List<SequencerState.Run> saved = new ArrayList<>(runs.size());
    for (Run run : runs) {
      saved.add(new SequencerState.Run(run.id, run.next, run.position, run.file));
    }
    return new SequencerState(stream, serverUuid, position, scope, movedAt, saved, movedIn);
  }

  /**
   * Notes that the caller has rolled back the open unit. If that was a transaction and its run
   * finishes it after all, {@link #accept} asks for a rewind.
   */
  public void abandoned() {
    applying = null;
  }

  public Decision accept(Envelope envelope, long offset) {
    Message message = envelope.message();
    Run run = find(envelope.run());
    if (message instanceof Message.Notice || (run != null && envelope.seq() < run.next)) {
      return Decision.IGNORE;
    } else if (run == null && message instanceof Message.Resume resume) {
      return resume(envelope, resume, offset);
    } else if (position == null) {
      return message instanceof Message.Heartbeat beat
          ? join(envelope, beat, offset)
          : Decision.IGNORE;
    } else if (run == null || run.position == null || envelope.seq() > run.next) {
      return onHole(run, envelope, offset);
    }
    run.next++;
    if (message instanceof Message.Fragment fragment) {
      if (fragment.index() == 0 && fragment.txn() != null) {
        run.txn = fragment.txn();
      }
      message = run.fragments.add(fragment);
    }
    if (message == null || message instanceof Message.Ignorable) {
      return Decision.IGNORE;
    } else if (message instanceof Message.Columns) {
      // It belongs to no unit. A run that is behind describes columns that may be gone.
      return requireNonNull(run.position).contains(position)
          ? new Decision(false, false, message, false, null)
          : Decision.IGNORE;
    } else if (message instanceof Message.Transactional part) {
      return transactional(run, part, offset);
    } else if (message instanceof Message.Heartbeat beat) {
      run.file = beat.file();
      advance(run, beat.position(), offset);
      // A run sends no heartbeat inside a range, so an open range is another run's. That run may be
      // dead, and then nothing else would close the range.
      boolean abandons = isRangeOpen();
      applying = abandons ? null : applying;
      return new Decision(abandons, false, applying == null ? beat : null, applying == null, null);
    }
    return nonTransactional(run, message);
  }

  private Decision transactional(Run run, Message.Transactional part, long offset) {
    boolean abandons = false;
    if (part.txn() != null) {
      run.txn = part.txn();
      // A transaction displaces an open range: the sink can request the range again, but not the
      // transaction.
      if (needs(run.txn) && (applying == null || isRangeOpen() || prefers(run, offset))) {
        abandons = applying != null;
        applying = run;
      }
    }
    Position end = part.position();
    boolean applies = applying == run;
    if (end != null && !applies && needs(run.txn)) {
      return new Decision(true, false, null, false, new Preference(run.id, offset));
    }
    boolean completes = end != null || part instanceof Message.Ddl;
    if (completes) {
      run.txn = null;
      applying = applies ? null : applying;
    }
    if (end != null) {
      advance(run, end, offset);
    }
    if (!applies) {
      return Decision.IGNORE;
    } else if (end != null) {
      // The checkpoint may now move past the first record of a needed transaction that another run
      // has half sent. No rewind could read that transaction whole, so that run loses its trust.
      runs.stream().filter(other -> needs(other.txn)).forEach(Run::distrust);
    }
    return new Decision(abandons, false, part, completes, null);
  }

  /**
   * Decides on chunks, schema reads and the other messages outside transactions. They describe the
   * source at their run's position, so those of a run that is behind the applied position are
   * skipped.
   */
  private Decision nonTransactional(Run run, Message message) {
    if (message instanceof Message.Rows || message instanceof Message.RangeEnd) {
      if (applying != run) {
        return Decision.IGNORE;
      } else if (!(message instanceof Message.RangeEnd end)) {
        return new Decision(false, false, message, false, null);
      } else {
        applying = null;
        return new Decision(!end.whole(), false, end.whole() ? end : null, end.whole(), null);
      }
    }
    if (applying != null
        || anyRunInNeededTransaction()
        || !requireNonNull(run.position).contains(requireNonNull(position))) {
      return Decision.IGNORE;
    }
    hole = null;
    applying = message instanceof Message.Range ? run : null;
    return new Decision(false, false, message, applying == null, null);
  }

  private Decision resume(Envelope envelope, Message.Resume resume, long offset) {
    boolean newStream = !envelope.stream().equals(stream);
    boolean continues = false;
    if (position != null) {
      Continuity continuity = new Continuity(position, serverUuid, movedAt, resume, offset);
      continues = newStream ? continuity.checkNewStream() : continuity.checkSameStream();
    }
    if (!continues || !resume.serverUuid().equals(serverUuid) || !sameScope(resume)) {
      // The earlier runs read another history, server or set of tables, so their records cannot
      // stand in for the new run's.
      runs.forEach(Run::distrust);
    }
    boolean startsOver = newStream && position != null;
    if (!continues) {
      position = resume.position();
      movedAt = offset;
      movedIn = resume.file();
    } else if (!resume.serverUuid().equals(serverUuid)) {
      movedIn = null;
    }
    stream = envelope.stream();
    serverUuid = resume.serverUuid();
    scope = resume.scope();
    // A new run drops the open unit, unless that unit is the preferred run's: dropping it would
    // cause the same rewind for ever. If the sink starts over, the preferred run stays open only to
    // reach its transaction's end. The part so far is dropped, and no table follows the rest.
    boolean keepsPreferred =
        applying != null && applying.position != null && prefers(applying, offset);
    boolean abandons = applying != null && (startsOver || !keepsPreferred);
    applying = keepsPreferred ? applying : null;
    advance(add(envelope, resume.file()), resume.position(), offset);
    return new Decision(abandons, startsOver, resume, applying == null, null);
  }

  private boolean sameScope(Message.Resume resume) {
    return scope == null || scope.equals(resume.scope());
  }

  /** Starts at a heartbeat, for a new sink that did not see the run's {@link Message.Resume}. */
  private Decision join(Envelope envelope, Message.Heartbeat beat, long offset) {
    stream = envelope.stream();
    serverUuid = beat.serverUuid();
    position = beat.position();
    movedAt = offset;
    movedIn = beat.file();
    advance(add(envelope, beat.file()), beat.position(), offset);
    return new Decision(false, false, beat, true, null);
  }

  private Decision onHole(@Nullable Run run, Envelope envelope, long offset) {
    if (hole == null) {
      hole =
          run != null && run.position != null
              ? "records %d to %d of run %s are missing before offset %d"
                  .formatted(run.next, envelope.seq() - 1, run.id, offset)
              : "offset %d holds record %d of run %s, which does not follow on from what was applied"
                  .formatted(offset, envelope.seq(), envelope.run());
    }
    if (run == null) {
      return Decision.IGNORE;
    }
    run.distrust();
    if (applying != run) {
      return Decision.IGNORE;
    }
    applying = null;
    return new Decision(true, false, null, false, null);
  }

  private void advance(Run run, Position end, long offset) {
    Position from = run.position == null ? end : run.position;
    run.position = end;
    hole = null;
    Position applied = requireNonNull(position);
    if (applied instanceof GtidSet != end instanceof GtidSet) {
      throw new CannotResume(
          CannotResume.Fault.STREAM,
          "The record at offset %d has position %s, of another kind than the target's %s. Let nothing but the source write to the topic."
              .formatted(offset, end, applied),
          CannotResume.TOPIC_END);
    }
    if (movedIn != null && run.file != null && !run.file.equals(movedIn)) {
      Continuity.checkSameBinlog(applied, serverUuid, movedIn, run.file, from, end, offset);
    }
    if (!applied.contains(end)) {
      // After a failover, a run may have yet to meet applied transactions, in any later file.
      boolean caughtUp = end.contains(applied);
      position = caughtUp ? end : applied.union(end);
      movedAt = offset;
      movedIn = caughtUp ? run.file : null;
    }
  }

  private boolean isRangeOpen() {
    return applying != null && applying.txn == null;
  }

  private boolean needs(@Nullable Position txn) {
    return txn != null && !requireNonNull(position).contains(txn);
  }

  private boolean anyRunInNeededTransaction() {
    for (Run run : runs) {
      if (needs(run.txn)) {
        return true;
      }
    }
    return false;
  }

  private boolean prefers(Run run, long offset) {
    return preference != null && preference.run().equals(run.id) && offset <= preference.until();
  }

  /**
   * Also moves the run to the end of the list, so that {@link #add} evicts the run that has been
   * silent longest.
   */
  private @Nullable Run find(String id) {
    for (int i = runs.size() - 1; i >= 0; i--) {
      Run run = runs.get(i);
      if (run.id.equals(id)) {
        runs.add(runs.remove(i));
        return run;
      }
    }
    return null;
  }

  private Run add(Envelope first, @Nullable FileId file) {
    if (runs.size() == MAX_RUNS) {
      runs.remove(runs.get(0) == applying ? 1 : 0);
    }
    Run run = new Run(first.run(), first.seq() + 1, null, file);
    runs.add(run);
    return run;
  }
}
