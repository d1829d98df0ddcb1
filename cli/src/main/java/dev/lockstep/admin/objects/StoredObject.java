package dev.lockstep.admin.objects;

import dev.lockstep.admin.Words;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A view, a routine, a trigger or an event, with the session settings that it was created under.
 * The component names are part of the format of a {@link KeptCopy}.
 *
 * @param table the table of a trigger, and empty for any other object
 * @param account the account that it runs as, in the form that GRANT takes; null if it runs as its
 *     caller
 * @param enabled whether it is an event that the scheduler runs
 */
public record StoredObject(
    Kind kind,
    TableId id,
    String table,
    @Nullable String account,
    boolean enabled,
    CreateText text,
    @Nullable String timeZone,
    String collation,
    @Nullable String databaseCollation) {
  /** The kinds are listed in the order of their creation, since a view may call a function. */
  public enum Kind {
    FUNCTION,
    PROCEDURE,
    VIEW,
    EVENT,
    TRIGGER;

    @Override
    public String toString() {
      return Words.of(this);
    }
  }

  boolean isRoutine() {
    return kind == Kind.FUNCTION || kind == Kind.PROCEDURE;
  }

  /** Triggers and events would write beside a sink, so a target has them only as a kept copy. */
  public boolean writesUnasked() {
    return kind == Kind.TRIGGER || kind == Kind.EVENT;
  }

  /** This event as it was before a cut-over disabled it. */
  public StoredObject asEnabled() {
    return new StoredObject(
        kind, id, table, account, true, text, timeZone, collation, databaseCollation);
  }

  /** The account that has defined it, even if it runs as its caller. */
  public String definer() {
    return text.definer();
  }

  Program program() {
    return new Program(kind, text.readable());
  }

  boolean isNamedAs(StoredObject other) {
    return kind == other.kind && id.equals(other.id);
  }

  boolean isAmong(List<StoredObject> others) {
    return others.stream().anyMatch(other -> isNamedAs(other) && isDefinedAs(other));
  }

  StoredObject as(TableId otherId, String otherTable, CreateText otherText) {
    return new StoredObject(
        kind,
        otherId,
        otherTable,
        account,
        enabled,
        otherText,
        timeZone,
        collation,
        databaseCollation);
  }

  boolean isDefinedAs(StoredObject other) {
    return text.isSameAs(other.text)
        && Objects.equals(timeZone, other.timeZone)
        && Collation.modern(collation).equals(Collation.modern(other.collation));
  }

  @Override
  public String toString() {
    return kind + " " + id.dotted();
  }
}
