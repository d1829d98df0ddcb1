package dev.lockstep.admin.cutover;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.table.TableId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a rerun needs in order to undo or finish a move. The sinks' accounts can write it, so it
 * holds names and never a statement or a command. The components' names are part of the format.
 *
 * @param v the format's version; null in version 1
 * @param promotion whether {@code promote} began the move, and not {@code cutover}
 * @param sinks the sinks that move together; null in version 1, which moved one
 * @param events the events that were enabled on the old side, by its names
 * @param byCommand whether the operator's own command fences the old side
 * @param switches whether a command sends the application to the new side
 * @param excluded the objects to leave alone, as the operator named them
 * @param reverse null unless the old side is to follow the new one
 * @param position the new side's position, before it takes the application's writes
 * @param drainedAt the old side's position that the new side has reached
 * @param drainedMillis the old side's clock at that moment
 */
public record JournalEntry(
    @JsonInclude(Include.NON_NULL) @Nullable Integer v,
    @JsonInclude(Include.NON_DEFAULT) boolean promotion,
    @JsonInclude(Include.NON_NULL) @Nullable List<String> sinks,
    List<TableId> events,
    boolean byCommand,
    boolean switches,
    List<String> excluded,
    @Nullable ReverseNames reverse,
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
      @Nullable ReverseNames reverse) {
    return new JournalEntry(
        VERSION,
        command == Command.PROMOTE,
        migration.sinks().stream().map(Connector::name).toList(),
        events,
        byCommand,
        switches,
        migration.excluded(),
        reverse,
        "",
        "",
        0);
  }

  public JournalEntry drained(String newPosition, String oldPosition, long oldMillis) {
    return new JournalEntry(
        v,
        promotion,
        sinks,
        events,
        byCommand,
        switches,
        excluded,
        reverse,
        newPosition,
        oldPosition,
        oldMillis);
  }
}
