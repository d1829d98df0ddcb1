package dev.lockstep.common.stream;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.lockstep.common.position.Position;
import org.jspecify.annotations.Nullable;

/**
 * Where the source last saw a statement that changes what the stream does not carry. The text of
 * such a statement never travels, since it can hold a password hash. Every heartbeat repeats all of
 * this, so a sink learns it even if it has missed records.
 *
 * @param since where the source began to watch; it knows nothing of earlier statements
 * @param objects the last statement on a view, routine, trigger or event of a captured database
 * @param tables the last drop or rename of a captured table, which drops or moves its triggers
 * @param accounts the last statement on an account, a role or a grant
 */
public record ObjectChanges(
    Position since,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Mark objects,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Mark tables,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Mark accounts) {

  /** A statement's transaction, and its commit time in epoch milliseconds. */
  public record Mark(Position txn, long time) {}

  public static ObjectChanges noneSince(Position since) {
    return new ObjectChanges(since, null, null, null);
  }

  public ObjectChanges withObjects(Mark last) {
    return new ObjectChanges(since, last, tables, accounts);
  }

  public ObjectChanges withTables(Mark last) {
    return new ObjectChanges(since, objects, last, accounts);
  }

  public ObjectChanges withAccounts(Mark last) {
    return new ObjectChanges(since, objects, tables, last);
  }
}
