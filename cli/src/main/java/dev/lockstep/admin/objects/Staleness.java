package dev.lockstep.admin.objects;

import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.stream.ObjectChanges;
import dev.lockstep.common.table.TableId;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether a target's {@linkplain KeptObjects kept objects} are still its source's. A sink's account
 * can find this out.
 *
 * @param time when the source's objects last changed if the state is OUTDATED, null if it is
 *     NOT_KEPT, and otherwise when they were kept
 * @param accountsChanged when an account or a grant last changed, if that was after they were kept
 */
public record Staleness(State state, @Nullable Instant time, @Nullable Instant accountsChanged) {
  /** Of several databases, the one whose state is listed last counts. */
  public enum State {
    NOT_KEPT,
    CURRENT,
    /** The stream began after the objects were kept, or comes from another server. */
    UNKNOWN,
    OUTDATED
  }

  private static final Staleness NOT_KEPT = new Staleness(State.NOT_KEPT, null, null);

  private static final Comparator<Staleness> WORST_LAST =
      Comparator.comparing(Staleness::state).thenComparing(each -> each.accountsChanged() != null);

  public static Staleness read(Connection target, SinkSnapshot sink) throws SQLException {
    List<String> databases =
        sink.owned().stream().map(table -> table.target().database()).distinct().toList();
    List<Staleness> all = new ArrayList<>();
    for (String database : databases) {
      header(target, database)
          .map(header -> of(header, sink.checkpoint().objectChanges(), server(sink)))
          .ifPresent(all::add);
    }
    if (!all.isEmpty() && all.size() < databases.size()) {
      // A database has been added since the objects were kept.
      all.add(new Staleness(State.UNKNOWN, all.get(0).time, all.get(0).accountsChanged));
    }
    return all.stream().max(WORST_LAST).orElse(NOT_KEPT);
  }

  /** What may be out of date, in sentences. A target that keeps no objects has no findings. */
  public List<String> findings() {
    List<String> findings = new ArrayList<>();
    if (state == State.OUTDATED) {
      findings.add(
          "The target's copy of views, routines, triggers and events is out of date: the source's changed at %s."
              .formatted(seconds(time)));
    } else if (state == State.UNKNOWN) {
      findings.add(
          "The target's copy of views, routines, triggers and events is from %s, and the stream cannot tell whether the source's have changed since."
              .formatted(seconds(time)));
    }
    if (accountsChanged != null) {
      findings.add(
          "The target's accounts may be out of date: an account, a role or a grant of the source changed at %s."
              .formatted(seconds(accountsChanged)));
    }
    return findings;
  }

  private static Instant seconds(@Nullable Instant time) {
    return Objects.requireNonNull(time).truncatedTo(ChronoUnit.SECONDS);
  }

  private static String server(SinkSnapshot sink) {
    return Objects.requireNonNullElse(sink.checkpoint().sequencer().serverUuid(), "");
  }

  private static Optional<KeptCopy.Header> header(Connection target, String database)
      throws SQLException {
    Optional<TableId> view = KeptCopy.views(target, database).stream().findAny();
    if (view.isEmpty()) {
      return Optional.empty();
    }
    try {
      return Optional.ofNullable(Queries.string(target, "SELECT header FROM " + view.get()))
          .map(KeptCopy.Header::parse);
    } catch (IllegalArgumentException unreadable) {
      return Optional.empty();
    }
  }

  static Staleness of(KeptCopy.Header kept, @Nullable ObjectChanges changes, String server) {
    Origin origin = kept.origin();
    if (changes == null || !origin.includes(changes.since(), server)) {
      return new Staleness(State.UNKNOWN, origin.time(), null);
    }
    Instant objects =
        last(origin, server, changes.objects(), kept.triggers() ? changes.tables() : null);
    Instant accounts = last(origin, server, changes.accounts());
    return objects == null
        ? new Staleness(State.CURRENT, origin.time(), accounts)
        : new Staleness(State.OUTDATED, objects, accounts);
  }

  /** The time of the last of these changes that came after the origin. */
  private static @Nullable Instant last(
      Origin origin, String server, ObjectChanges.@Nullable Mark... marks) {
    return Stream.of(marks)
        .filter(mark -> mark != null && !origin.includes(mark.txn(), server))
        .map(mark -> Instant.ofEpochMilli(Objects.requireNonNull(mark).time()))
        .max(Comparator.naturalOrder())
        .orElse(null);
  }
}
