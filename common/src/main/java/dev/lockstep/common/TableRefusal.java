package dev.lockstep.common;

/**
 * A refusal that concerns one table's definition or values. The table is set aside, and all others
 * flow on.
 */
public final class TableRefusal extends Refusal {
  private static final long serialVersionUID = 1L;

  public TableRefusal(String message) {
    super(message);
  }

  public String reason() {
    return String.valueOf(getMessage());
  }

  @Override
  public TableRefusal within(String place) {
    return new TableRefusal(place + getMessage());
  }
}
