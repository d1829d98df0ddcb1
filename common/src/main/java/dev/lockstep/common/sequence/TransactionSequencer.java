package dev.lockstep.common.sequence;

import static java.util.Objects.requireNonNull;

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
 * Lets each source transaction through once, whole and in order, whatever repeats, restarts and
 * stale tasks put in the topic.
 *
 * <p>Every run reads the same binlog. A run is trusted if it began within our position and has had
 * no hole since, so each of its transactions is either one that we have or the next that we need.
 * Runs may interleave, since Connect does not fence a stale task. Only one at a time has its unit
 * applied; if another finishes the transaction first, the topic is read again in its favour. So no
 * whole transaction of a trusted run is ever passed over, and no offset that a source task stores
 * lies beyond our position.
 */
public final class TransactionSequencer {
  private static final int MAX_RUNS = 8;

  /** Up to this offset, this run's units go before any other's. */
  public record Preference(String run, long until) {}

  private static final class Run {
    final String id;
    final Fragments fragments = new Fragments();
    long next;
    @Nullable Position position;

    /** The transaction that it is in the middle of. */
    @Nullable Position txn;

    Run(String id, long next, @Nullable Position position) {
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
  private @Nullable Run applying;
  private @Nullable String hole;

  public TransactionSequencer(SequencerState state, @Nullable Preference preference) {
    this.preference = preference;
    stream = state.stream();
    serverUuid = state.serverUuid();
    position = state.position();
    scope = state.scope();
    movedAt = state.movedAt();
    state.runs().forEach(run -> runs.add(new Run(run.id(), run.next(), run.position())));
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

  /** The state to store with the next offset, or null if a restart there would miss something. */
  public @Nullable SequencerState checkpointableState() {
    if (applying != null || hole != null || awaitsTransaction()) {
      return null;
    }
    List<SequencerState.Run> saved = new ArrayList<>(runs.size());
    for (Run run : runs) {
      saved.add(new SequencerState.Run(run.id, run.next, run.position));
    }
    return new SequencerState(stream, serverUuid, position, scope, movedAt, saved);
  }

  /** The open unit has been dropped. Should its run finish it after all, it is read again. */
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
      return missed(run, envelope, offset);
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
    } else if (message instanceof Message.Transactional part) {
      return transactional(run, part, offset);
    } else if (message instanceof Message.Heartbeat beat) {
      advance(run, beat.position(), offset);
      // The run that began a range may be dead, and then nothing else would end that range.
      boolean abandons = appliesRange();
      applying = abandons ? null : applying;
      return new Decision(abandons, false, applying == null ? beat : null, applying == null, null);
    }
    return view(run, message);
  }

  private Decision transactional(Run run, Message.Transactional part, long offset) {
    boolean abandons = false;
    if (part.txn() != null) {
      run.txn = part.txn();
      // A range gives way, since it is asked for again and a transaction is not.
      if (needs(run.txn) && (applying == null || appliesRange() || prefers(run, offset))) {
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
      // The checkpoint now passes the start of whatever else is half received.
      runs.stream().filter(other -> needs(other.txn)).forEach(Run::distrust);
    }
    return new Decision(abandons, false, part, completes, null);
  }

  /** A view is of use only where we stand. One that is passed over is asked for again. */
  private Decision view(Run run, Message message) {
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
        || awaitsTransaction()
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
      // Their transactions are no longer the same as the new run's.
      runs.forEach(Run::distrust);
    }
    boolean startsOver = newStream && position != null;
    if (!continues) {
      position = resume.position();
      movedAt = offset;
    }
    stream = envelope.stream();
    serverUuid = resume.serverUuid();
    scope = resume.scope();
    // The run that the topic is read again for goes on, or it would be read again for ever. After
    // starting over no table takes the rest of its transaction.
    boolean goesOn = applying != null && applying.position != null && prefers(applying, offset);
    boolean abandons = applying != null && (startsOver || !goesOn);
    applying = goesOn ? applying : null;
    advance(add(envelope), resume.position(), offset);
    return new Decision(abandons, startsOver, resume, applying == null, null);
  }

  private boolean sameScope(Message.Resume resume) {
    return scope == null || scope.equals(resume.scope());
  }

  /** Comes into a run whose start is not in the part of the topic that we read. */
  private Decision join(Envelope envelope, Message.Heartbeat beat, long offset) {
    stream = envelope.stream();
    serverUuid = beat.serverUuid();
    position = beat.position();
    movedAt = offset;
    advance(add(envelope), beat.position(), offset);
    return new Decision(false, false, beat, true, null);
  }

  private Decision missed(@Nullable Run run, Envelope envelope, long offset) {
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
    run.position = end;
    hole = null;
    Position ours = requireNonNull(position);
    if (ours instanceof GtidSet != end instanceof GtidSet) {
      throw new CannotResume(
          "The record at offset %d has position %s, of another kind than the target's %s. Let nothing but the source write to the topic."
              .formatted(offset, end, ours),
          CannotResume.TOPIC_END);
    } else if (!ours.contains(end)) {
      position = end.contains(ours) ? end : ours.union(end);
      movedAt = offset;
    }
  }

  private boolean appliesRange() {
    return applying != null && applying.txn == null;
  }

  private boolean needs(@Nullable Position txn) {
    return txn != null && !requireNonNull(position).contains(txn);
  }

  private boolean awaitsTransaction() {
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

  /** Moves the run to the end, so that the one dropped for room is the one longest silent. */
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

  private Run add(Envelope first) {
    if (runs.size() == MAX_RUNS) {
      runs.remove(runs.get(0) == applying ? 1 : 0);
    }
    Run run = new Run(first.run(), first.seq() + 1, null);
    runs.add(run);
    return run;
  }
}
