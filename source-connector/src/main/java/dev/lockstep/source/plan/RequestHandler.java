package dev.lockstep.source.plan;

import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Schedules what a request asks for, unless that is under way or answered already. */
public final class RequestHandler {
  private static final Logger LOG = LoggerFactory.getLogger(RequestHandler.class);

  private final SchemaCache schemas;
  private final ScanScheduler scheduler;
  private final RequestDeduplicator deduplicator;
  private final SinkShapes shapes;

  public RequestHandler(
      SchemaCache schemas,
      ScanScheduler scheduler,
      RequestDeduplicator deduplicator,
      SinkShapes shapes) {
    this.schemas = schemas;
    this.scheduler = scheduler;
    this.deduplicator = deduplicator;
    this.shapes = shapes;
  }

  /**
   * Waits for the run's first schema record, and then does as {@link #serve}. The sink's shape is
   * noted before the wait, so that the run's first checksums cover it.
   */
  public List<TableId> serveOnceAnnounced(Request request) throws InterruptedException {
    shapes.note(request);
    schemas.awaitAnnounced();
    return serve(request);
  }

  /**
   * Must not be called before the run's first schema record. Returns the tables that an operator
   * wants copied again: the caller announces those copies, after the schema record that this method
   * has asked for, and then schedules them.
   */
  public List<TableId> serve(Request request) {
    shapes.note(request);
    scheduler.links().note(request);
    boolean operator = request.offset() == Request.OPERATOR;
    if (request.catalog() && (operator || deduplicator.shouldServeCatalog(request.offset()))) {
      schemas.wantCatalog();
    }
    // Scans are added only at the end. Otherwise a request's first range of a table would make its
    // other ranges look like duplicates.
    List<ScanSpec> scans = new ArrayList<>();
    List<TableId> definitions = new ArrayList<>();
    List<TableId> recopied = new ArrayList<>();
    for (Request.Need need : request.needs()) {
      List<TableId> tables = need.table() == null ? schemas.inCopyOrder() : List.of(need.table());
      if (need.kind() == Request.Kind.RECOPY) {
        recopied.addAll(tables);
        continue;
      } else if (need.kind() == Request.Kind.SCHEMA) {
        definitions.addAll(tables);
        continue;
      }
      TableScan.Kind kind =
          need.kind() == Request.Kind.CHECKSUM ? TableScan.Kind.CHECKSUM : TableScan.Kind.COPY;
      TableScan.Purpose purpose =
          need.kind() == Request.Kind.REPAIR ? TableScan.Purpose.REPAIR : TableScan.Purpose.REQUEST;
      if (!operator) {
        scheduler.noteRequest(kind);
      }
      for (TableId table : tables) {
        ScanSpec scan =
            new ScanSpec(
                table,
                kind,
                purpose,
                need.keys(),
                need.keySignature(),
                need.buckets(),
                operator ? null : request.connector());
        if (schemas.mayExist(table)
            && (operator
                || (!scheduler.plans(scan) && deduplicator.shouldServe(scan, request.offset())))) {
          LOG.info(
              "{} of {} for {}",
              need.kind(),
              table,
              operator ? "an operator" : request.connector());
          scans.add(scan);
        }
      }
    }
    scans.forEach(scheduler::add);
    schemas.refresh(definitions);
    if (!recopied.isEmpty()) {
      // A new sink takes no table before a complete schema record. With one ahead of this copy, a
      // sink can start from here once the topic has lost all that came before.
      schemas.wantCatalog();
    }
    return recopied;
  }
}
