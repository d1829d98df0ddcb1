package dev.lockstep.common.sequence;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.position.FileId;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.MessageVisitor;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.wire.Fragments;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a topic's records a reader applies, so that each source transaction takes effect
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
final class TransactionSequencer {
  private static final int MAX_RUNS = 8;

  /**
   * After a rewind, the transactions of {@code run} displace any other run's open unit, up to the
   * offset {@code until}.
   */
  record Preference(String run, long until) {}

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
  private @Nullable Preference preference;
  private String stream;
  private String serverUuid;
  private @Nullable Position position;
  private @Nullable TableFilter scope;
  private long movedAt;
  private @Nullable FileId movedIn;

  /** The run whose unit is open. */
  private @Nullable Run applying;

  private @Nullable String hole;

  TransactionSequencer(SequencerState state, @Nullable Preference preference) {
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

  @Nullable Position position() {
    return position;
  }

  String serverUuid() {
    return serverUuid;
  }

  /** Describes records that are missing, unless a trusted run has been heard from since. */
  @Nullable String hole() {
    return hole;
  }

  /** What the sequencer that reads the topic again must be given. */
  @Nullable Preference preference() {
    return preference;
  }

  @Nullable SequencerState checkpointableState() {
    if (applying != null || hole != null || anyRunInNeededTransaction()) {
      return null;
    }
    List<SequencerState.Run> saved = new ArrayList<>(runs.size());
    for (Run run : runs) {
      saved.add(new SequencerState.Run(run.id, run.next, run.position, run.file));
    }
    return new SequencerState(stream, serverUuid, position, scope, movedAt, saved, movedIn);
  }

  void abandoned() {
    applying = null;
  }

  Decision accept(Envelope envelope, long offset) {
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
    if (!(message instanceof Message.Content content)) {
      return Decision.IGNORE;
    }
    Turn turn = new Turn(run, offset);
    content.accept(turn);
    return turn.decision;
  }

  /** Decides on the message that is due from a trusted run. */
  private final class Turn implements MessageVisitor<RuntimeException> {
    private final Run run;
    private final long offset;
    private Decision decision = Decision.IGNORE;

    Turn(Run run, long offset) {
      this.run = run;
      this.offset = offset;
    }

    @Override
    public void change(Message.Change change) {
      decision = transactional(run, change, offset);
    }

    @Override
    public void ddl(Message.Ddl ddl) {
      decision = transactional(run, ddl, offset);
    }

    @Override
    public void unreadable(Message.Unreadable unreadable) {
      decision = transactional(run, unreadable, offset);
    }

    @Override
    public void columns(Message.Columns columns) {
      // It belongs to no unit. A run that is behind describes columns that may be gone.
      if (!isBehind(run)) {
        decision = Decision.applying(columns, false);
      }
    }

    @Override
    public void heartbeat(Message.Heartbeat heartbeat) {
      run.file = heartbeat.file();
      advance(run, heartbeat.position(), offset);
      // A run sends no heartbeat inside a range, so an open range is another run's. That run may be
      // dead, and then nothing else would close the range.
      if (applying == null || isRangeOpen()) {
        decision = new Decision(applying != null, false, heartbeat, true, false);
        applying = null;
      }
    }

    @Override
    public void range(Message.Range range) {
      if (admitsStandalone(run)) {
        applying = run;
        decision = Decision.applying(range, false);
      }
    }

    @Override
    public void rows(Message.Rows rows) {
      if (applying == run) {
        decision = Decision.applying(rows, false);
      }
    }

    @Override
    public void rangeEnd(Message.RangeEnd rangeEnd) {
      if (applying == run) {
        applying = null;
        decision = rangeEnd.whole() ? Decision.applying(rangeEnd, true) : Decision.ABANDON;
      }
    }

    @Override
    public void resume(Message.Resume resume) {
      wholeUnit(resume);
    }

    @Override
    public void schemas(Message.Schemas schemas) {
      wholeUnit(schemas);
    }

    @Override
    public void checksum(Message.Checksum checksum) {
      wholeUnit(checksum);
    }

    @Override
    public void stalled(Message.Stalled stalled) {
      wholeUnit(stalled);
    }

    @Override
    public void recopy(Message.Recopy recopy) {
      wholeUnit(recopy);
    }

    private void wholeUnit(Message.Content message) {
      if (admitsStandalone(run)) {
        decision = Decision.applying(message, true);
      }
    }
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
      preference = new Preference(run.id, offset);
      return Decision.REWIND;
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
    return new Decision(abandons, false, part, completes, false);
  }

  /**
   * Chunks, schema reads and the other messages outside transactions describe the source at their
   * run's position, so those of a run that is behind are skipped. One that is admitted shows that a
   * trusted run has covered any hole.
   */
  private boolean admitsStandalone(Run run) {
    if (applying != null || anyRunInNeededTransaction() || isBehind(run)) {
      return false;
    }
    hole = null;
    return true;
  }

  private boolean isBehind(Run run) {
    return !requireNonNull(run.position).contains(requireNonNull(position));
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
    return new Decision(abandons, startsOver, resume, applying == null, false);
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
    return Decision.applying(beat, true);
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
    return Decision.ABANDON;
  }

  private void advance(Run run, Position end, long offset) {
    Position from = run.position == null ? end : run.position;
    run.position = end;
    hole = null;
    Position applied = requireNonNull(position);
    if (!applied.isSameKindAs(end)) {
      throw CannotResume.inStream(
          "The record at offset %d has position %s, of another kind than the target's %s. Let nothing but the source write to the topic."
              .formatted(offset, end, applied));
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
