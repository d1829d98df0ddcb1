package dev.lockstep.admin.await;

import dev.lockstep.admin.Words;
import dev.lockstep.admin.await.TableOutcome.Result;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One table of one sink, from an operator's request to its outcome. */
final class TableRequest {
  private final String sink;
  private final Request.Kind kind;
  private final TableStatus before;
  private TableStatus latest;
  private boolean inBacklog;
  private boolean stalePass;
  private boolean due = true;
  private @Nullable TableOutcome outcome;

  /**
   * {@code inBacklog} says that the sink has yet to read records that are older than the request.
   */
  TableRequest(String sink, Request.Kind kind, TableStatus before, boolean inBacklog) {
    this.sink = sink;
    this.kind = kind;
    this.before = before;
    this.latest = before;
    this.stalePass = before.detail().passOpen();
    this.inBacklog = inBacklog;
  }

  TableId source() {
    return before.source();
  }

  TableId target() {
    return before.target();
  }

  Optional<TableOutcome> outcome() {
    return Optional.ofNullable(outcome);
  }

  /** Returns true if a request must go out now, and then false until another is needed. */
  boolean takeDue() {
    if (inBacklog) {
      return false;
    }
    boolean was = due;
    due = false;
    return was;
  }

  /**
   * Takes the table's latest state, null if its row is gone. Returns whether the table has made
   * progress.
   */
  boolean observe(@Nullable TableStatus now, boolean stillInBacklog) {
    if (now == null || !now.replicated()) {
      end(Result.UNFINISHED, "It is no longer replicated.");
      return true;
    }
    TableStatus last = latest;
    latest = now;
    if (now.setAside() && !inBacklog) {
      end(Result.DIFFERS, String.valueOf(now.reason()));
    } else if (kind == Request.Kind.CHECKSUM) {
      observeChecksum(last, now);
    } else if (now.detail().copies() > before.detail().copies()) {
      end(now.copying() ? Result.COPYING : Result.COPIED, "");
    }
    inBacklog = stillInBacklog;
    return now.rowsVerified() != last.rowsVerified() || now.rowsCopied() != last.rowsCopied();
  }

  private void observeChecksum(TableStatus last, TableStatus now) {
    boolean passEnded = !Objects.equals(now.lastVerified(), last.lastVerified());
    if (now.mismatches() > before.mismatches()) {
      end(
          Result.DIFFERS,
          now.diverged() ? String.valueOf(now.reason()) : "The sink has repaired it.");
    } else if (inBacklog) {
      // The checksum passes in the sink's backlog were read before the operator asked.
      stalePass = now.detail().passOpen();
    } else if (passEnded && stalePass) {
      // The pass that just ended began before the operator asked, so another is needed.
      stalePass = false;
      due = true;
    } else if (passEnded && now.verified()) {
      end(Result.EQUAL, Words.count(now.rowsVerified(), "row") + " compared");
    } else if (last.copying() && !now.copying()) {
      due = true;
    } else if (!now.copying()
        && !now.diverged()
        && now.reason() != null
        && !now.reason().equals(before.reason())) {
      end(Result.UNFINISHED, now.reason());
    }
  }

  private void end(Result result, String detail) {
    outcome = new TableOutcome(sink, target().database(), target().name(), result, detail);
  }
}
