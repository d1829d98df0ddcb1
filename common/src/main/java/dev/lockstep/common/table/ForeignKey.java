package dev.lockstep.common.table;

import java.util.List;

/** A foreign key, seen from its child table. Column names match without regard to letter case. */
public record ForeignKey(
    String name,
    List<String> columns,
    TableId parent,
    List<String> parentColumns,
    Action onDelete,
    Action onUpdate) {

  /** What a change of the parent row does to its children. */
  public enum Action {
    NONE,
    CASCADE,
    SET_NULL
  }

  public boolean cascades() {
    return onDelete != Action.NONE || onUpdate != Action.NONE;
  }
}
