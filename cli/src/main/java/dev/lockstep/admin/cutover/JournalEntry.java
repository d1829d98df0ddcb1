package dev.lockstep.admin.cutover;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.follow.Succession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.StoredObject;
import dev.lockstep.common.table.TableId;
import java.util.List;

/**
 * What a rerun needs in order to undo or finish a move. The sinks' accounts can write it, so it
 * holds names and never a statement or a command. The components' names are part of the format.
 *
 * @param v the format's version
 * @param promotion whether {@code promote} began the move, and not {@code cutover}
 * @param sinks the sinks that move together
 * @param copied the tables of other engines, by the old side's names
 * @param events the events that were enabled on the old side, by its names
 * @param byCommand whether the operator's own command fences the old side
 * @param switches whether a command sends the application to the new side
 * @param excluded the objects to leave alone, as the operator named them
 * @param position the new side's position, before it takes the application's writes
 * @param drainedAt the old side's position that the new side has reached
 * @param drainedMillis the old side's clock at that moment
 */
public record JournalEntry(
    int v,
    boolean promotion,
    List<String> sinks,
    List<TableId> copied,
    List<TableId> events,
    boolean byCommand,
    boolean switches,
    List<String> excluded,
    Succession succession,
    String position,
    String drainedAt,
    long drainedMillis) {
  static final int VERSION = 2;

  /** The command that begins a move. */
  public enum Command {
    CUTOVER,
    PROMOTE
  }

  /** The entry of a move that is about to fence the old side. */
  public static JournalEntry beginning(
      Command command,
      Migration migration,
      List<TableId> events,
      boolean byCommand,
      boolean switches,
      Succession succession) {
    return new JournalEntry(
        VERSION,
        command == Command.PROMOTE,
        migration.sinks().stream().map(Connector::name).toList(),
        migration.copied(),
        events,
        byCommand,
        switches,
        migration.excluded(),
        succession,
        "",
        "",
        0);
  }

  /** The migration with what the interrupted run had excluded, and had chosen to copy. */
  public Migration restoring(Migration migration) {
    return migration.excluding(excluded).copying(copied);
  }

  boolean hadEnabled(StoredObject onOldSide) {
    return onOldSide.kind() == StoredObject.Kind.EVENT && events.contains(onOldSide.id());
  }

  public JournalEntry drained(String newPosition, String oldPosition, long oldMillis) {
    return new JournalEntry(
        v,
        promotion,
        sinks,
        copied,
        events,
        byCommand,
        switches,
        excluded,
        succession,
        newPosition,
        oldPosition,
        oldMillis);
  }
}
