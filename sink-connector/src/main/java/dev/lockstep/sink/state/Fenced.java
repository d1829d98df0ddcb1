package dev.lockstep.sink.state;

/** Another task of this connector has taken the target over. */
public final class Fenced extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public Fenced() {
    super("Another task of this connector has taken over the target");
  }
}
