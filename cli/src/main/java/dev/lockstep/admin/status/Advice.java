package dev.lockstep.admin.status;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.cutover.JournalEntry;
import dev.lockstep.admin.objects.Staleness;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.common.state.CutoverStep;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.wire.Json;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Says what an operator should do about a lost primary, a move, or a target's kept objects. */
final class Advice {
  private Advice() {}

  /** Names the whole target that has come furthest. */
  static Optional<String> lostPrimary(List<SinkSnapshot> sinks) {
    return sinks.stream()
        .filter(sink -> sink.whole() && sink.sourceTime().isPresent() && !sink.released())
        .max(Comparator.comparing(sink -> sink.sourceTime().orElseThrow()))
        .map(
            best ->
                "Its server does not answer here. If that is lost, a target can take over. The furthest has every commit up to %s: lockstep promote --sink '%s' --dry-run"
                    .formatted(best.sourceTime().orElseThrow(), best.sink().name()));
  }

  static String awaitsRejoin(Connector sink) {
    return "It waits for the old primary to return. Then run lockstep follow --sink '%s', or delete this connector if that server is gone for good."
        .formatted(sink.name());
  }

  static Failure finishedTopic(Connector reader) {
    return new Failure(
        Kind.NOT_RUNNING,
        "Its topic is finished, since the primary has moved. Once it has applied what is left, run"
            + " lockstep follow --sink '%s'.",
        reader.name());
  }

  static Optional<Failure> unfinishedMove(Connection target, Connector sink) throws SQLException {
    return new StateRepository(target, sink.identity())
        .cutover()
        .read()
        .filter(row -> row.step() != CutoverStep.DONE)
        .map(row -> Json.read(row.detail(), JournalEntry.class).promotion())
        .map(
            promotion ->
                new Failure(
                    Kind.NOT_RUNNING,
                    "A %s has not ended. If it was interrupted, run lockstep %s --sink '%s' again.",
                    promotion ? "promotion of its target" : "cut-over to its target",
                    promotion ? "promote" : "cutover",
                    sink.name()));
  }

  /** A target that has never kept objects is not meant to be promoted, and gets no advice. */
  static List<String> keptObjects(Connection target, SinkSnapshot sink) throws SQLException {
    return Staleness.read(target, sink).findings().stream()
        .map(
            finding ->
                "%s Before a promotion needs them, run lockstep objects --apply --sink '%s'."
                    .formatted(finding, sink.sink().name()))
        .toList();
  }
}
