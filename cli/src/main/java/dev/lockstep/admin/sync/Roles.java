package dev.lockstep.admin.sync;

import dev.lockstep.admin.follow.Standby;
import dev.lockstep.admin.sync.Survey.Held;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.stream.TopicExtent;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which of the named servers is the primary, and which stream is its own. A cut-over or a promotion
 * changes both while the command stays as it was typed, so they are read from the connectors, or
 * without those from the journal that such a move leaves on its new primary.
 *
 * @param moved whether there has been a move
 * @param turned whether the primary is named by {@code --to}
 * @param topic empty while a move has ended the old stream and begun no new one
 * @param lastMove null unless the primary can be read, and holds a move's journal
 * @param unfinished whether that move has yet to deal with its connectors
 */
record Roles(
    Server primary,
    boolean moved,
    boolean turned,
    String topic,
    String sourceName,
    @Nullable Move lastMove,
    boolean unfinished) {

  /** A sink that a move has released, on the server that became the primary then. */
  record Move(Server server, Held sink) {
    String sinkName() {
      return sink.name();
    }
  }

  static Roles of(Configs configs, Survey survey, Deployment deployment) {
    Server from = configs.options().source();
    Move move = latestMove(survey).orElse(null);
    String source = deployment.source().orElse(null);
    if (move != null && (source == null || hasEnded(deployment, move))) {
      return withoutStream(from, move, deployment);
    } else if (source == null) {
      String name = ConnectorNames.freeSource(deployment::has);
      return new Roles(from, false, false, deployment.topic(), name, null, false);
    }
    boolean moved = move != null || deployment.isMadeByMove(source);
    Server primary =
        survey.servers().stream()
            .filter(server -> moved && configs.isAt(deployment.config(source), server))
            .findFirst()
            .orElse(move == null ? from : move.server());
    Move last = move != null && move.server().equals(primary) ? move : null;
    boolean unfinished = last != null && hasItsSink(deployment, last);
    // The move must begin its new stream itself, since it first deletes any stale offset.
    String topic = unfinished && deployment.extent() == null ? "" : deployment.topic();
    return new Roles(primary, moved, !primary.equals(from), topic, source, last, unfinished);
  }

  /** A new stream gets the names that the move has given or would give it. */
  private static Roles withoutStream(Server from, Move move, Deployment deployment) {
    boolean unfinished = deployment.source().isPresent() || hasItsSink(deployment, move);
    boolean back = ConnectorNames.isWayBack(move.sinkName());
    String topic = back ? deployment.base() : ConnectorNames.reverseTopic(deployment.base());
    String source =
        back
            ? ConnectorNames.freeSource(deployment::has)
            : ConnectorNames.reverseSource(move.sinkName());
    Server primary = move.server();
    return new Roles(
        primary, true, !primary.equals(from), unfinished ? "" : topic, source, move, unfinished);
  }

  /** A server that has since become a target again has a later checkpoint of another sink. */
  private static Optional<Move> latestMove(Survey survey) {
    return survey.servers().stream()
        .flatMap(
            server ->
                survey.sinksOn(server).stream()
                    .filter(sink -> sink.movedTo() || !sink.stored().released())
                    .max(Comparator.comparingLong(Held::sourceTime))
                    .filter(Held::movedTo)
                    .filter(sink -> survey.mayHaveFed(sink.stored()))
                    .map(sink -> new Move(server, sink))
                    .stream())
        .max(Comparator.comparingLong(move -> move.sink().sourceTime()));
  }

  /** Whether the move has left the newest stream. A topic's name alone is used again. */
  private static boolean hasEnded(Deployment deployment, Move move) {
    Checkpoint checkpoint = move.sink().checkpoint();
    TopicExtent extent = deployment.extent();
    return move.sink().stored().topic().equals(deployment.topic())
        && (extent == null || checkpoint == null || extent.topicId().equals(checkpoint.topicId()));
  }

  /** A move deletes the connector of its sink last. */
  private static boolean hasItsSink(Deployment deployment, Move move) {
    return deployment.sinks().contains(move.sinkName())
        && !Standby.awaitsRejoin(deployment.config(move.sinkName()));
  }

  /** Whether the last move has left this server. */
  boolean wasPrimary(Survey.@Nullable Target server) {
    return lastMove != null
        && server != null
        && lastMove.sink().stored().serverUuid().equals(server.uuid());
  }
}
