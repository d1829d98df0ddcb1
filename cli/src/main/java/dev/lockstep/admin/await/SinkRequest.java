package dev.lockstep.admin.await;

import dev.lockstep.admin.Poller;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.NoTables;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import dev.lockstep.common.kafka.RequestSender;
import dev.lockstep.common.mysql.Slices;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.stream.TopicExtent;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.task.Backoff;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The table requests of one sink. A source reads requests only while it runs, and forgets them when
 * it restarts. So they are sent again, with a doubling delay, when the sink's source time has
 * advanced and none of the tables has made progress.
 */
final class SinkRequest implements AutoCloseable {
  private static final int NEEDS_PER_REQUEST = 500;

  private final StateReader reader;
  private final Request.Kind kind;
  private final Poller poller;
  private final List<TableRequest> requests = new ArrayList<>();
  private @Nullable RequestSender sender;
  private final Backoff resend =
      new Backoff(Duration.ofSeconds(5), Duration.ofHours(1), 2, InstantSource.system());
  private boolean repeatAll;

  /** The topic's end offset when a verify began; 0 once the sink has read that far. */
  private long backlogEnd;

  SinkRequest(Connector sink, Request.Kind kind, Poller poller) {
    this.poller = poller;
    this.reader = new StateReader(sink);
    this.kind = kind;
    restartResendDelay();
  }

  Connector sink() {
    return reader.sink();
  }

  String waitingNote() {
    return reader.waitingNote();
  }

  List<TableRequest> requests() {
    return requests;
  }

  List<TableRequest> open() {
    return requests.stream().filter(request -> request.outcome().isEmpty()).toList();
  }

  /** Opens a request for each wanted table that the sink replicates, and returns those tables. */
  List<TableStatus> choose(Predicate<TableStatus> wanted) throws InterruptedException {
    long end = kind == Request.Kind.CHECKSUM ? poller.retry(this::topicEnd) : 0;
    SinkSnapshot snapshot = reader.readInDetail();
    if (!snapshot.listed() || snapshot.replicated().isEmpty()) {
      throw NoTables.explain(snapshot);
    }
    backlogEnd = snapshot.checkpoint().offset() < end ? end : 0;
    List<TableStatus> chosen = snapshot.replicated().stream().filter(wanted).toList();
    chosen.forEach(
        table -> requests.add(new TableRequest(sink().name(), kind, table, backlogEnd > 0)));
    if (!requests.isEmpty()) {
      SinkWait.requireNotAtStopPoint(snapshot);
    }
    return chosen;
  }

  private long topicEnd() throws IOException, InterruptedException {
    TopicExtent extent = sink().topicExtent();
    return extent == null ? 0 : extent.end();
  }

  void observe() {
    SinkSnapshot snapshot =
        kind == Request.Kind.RECOPY || backlogEnd > 0 ? reader.readInDetail() : reader.read();
    backlogEnd = snapshot.checkpoint().offset() < backlogEnd ? backlogEnd : 0;
    Map<TableId, TableStatus> tables = new HashMap<>();
    snapshot.tables().forEach(table -> tables.put(table.target(), table));
    for (TableRequest request : open()) {
      if (request.observe(tables.get(request.target()), backlogEnd > 0)) {
        restartResendDelay();
      }
    }
    if (!open().isEmpty()) {
      SinkWait.requireNotAtStopPoint(snapshot);
    }
    repeatAll = snapshot.sourceTime().filter(time -> time.isAfter(resend.dueAt())).isPresent();
  }

  /** The tables to ask for now. */
  List<TableId> takeDue() {
    List<TableId> due =
        open().stream()
            .filter(request -> request.takeDue() || repeatAll)
            .map(TableRequest::source)
            .toList();
    if (repeatAll) {
      resend.attempted();
    } else if (!due.isEmpty()) {
      restartResendDelay();
    }
    repeatAll = false;
    return due;
  }

  private void restartResendDelay() {
    resend.reset();
    resend.attempted();
  }

  void send(List<TableId> tables) throws InterruptedException {
    for (List<TableId> some : Slices.of(tables, NEEDS_PER_REQUEST)) {
      RequestSender open =
          sender != null ? sender : new RequestSender(sink().kafka(), sink().topic());
      sender = open;
      List<Request.Need> needs =
          some.stream().map(table -> Request.Need.whole(kind, table)).toList();
      Request request = new Request(sink().name(), Request.OPERATOR, false, needs);
      poller.retry(
          () -> {
            open.send(request);
            return request;
          });
    }
  }

  @Override
  public void close() {
    reader.close();
    if (sender != null) {
      sender.close();
    }
  }
}
