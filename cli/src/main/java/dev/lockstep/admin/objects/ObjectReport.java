package dev.lockstep.admin.objects;

import dev.lockstep.admin.accounts.AccountDiff;
import java.util.List;
import java.util.Set;

/**
 * How one target's stored objects stand beside the source's. The component names are part of the
 * JSON output.
 *
 * @param objects those that are not, or were not, the same on both servers
 * @param accounts the accounts that the source's objects run as
 * @param accountChanges the accounts that are not, or were not, the same on both servers
 */
public record ObjectReport(
    String sink,
    List<Line> objects,
    Set<String> accounts,
    List<AccountDiff.Line> accountChanges,
    List<String> problems,
    List<String> warnings) {
  public enum State {
    MISSING,
    DIFFERS,
    CREATED,
    /** The source has dropped it. */
    OBSOLETE,
    DROPPED,
    /** It is the target's own. */
    EXTRA
  }

  public record Line(StoredObject.Kind kind, String database, String name, State state) {
    static Line of(StoredObject object, State state) {
      return new Line(object.kind(), object.id().database(), object.id().name(), state);
    }

    boolean due() {
      return state == State.MISSING || state == State.DIFFERS || state == State.OBSOLETE;
    }

    /** Triggers and events would write beside the sink, so only a cut-over creates them. */
    public boolean awaitsCutover() {
      return due()
          && state != State.OBSOLETE
          && (kind == StoredObject.Kind.TRIGGER || kind == StoredObject.Kind.EVENT);
    }
  }

  /** This report under the name of the sink that the operator has chosen. */
  ObjectReport of(String chosen) {
    return new ObjectReport(chosen, objects, accounts, accountChanges, problems, warnings);
  }

  /** Whether the target has all that it should have before a cut-over. */
  public boolean complete() {
    return problems.isEmpty()
        && accountChanges.stream().noneMatch(AccountDiff.Line::due)
        && objects.stream().allMatch(line -> !line.due() || line.awaitsCutover());
  }
}
