package dev.lockstep.admin.objects;

import dev.lockstep.admin.Words;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A view, a routine, a trigger or an event, with the session settings that it was created under.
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
