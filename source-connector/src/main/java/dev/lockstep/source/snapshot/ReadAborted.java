package dev.lockstep.source.snapshot;

/** A chunk read was ended early. It holds no lock any more, and its rows must be discarded. */
final class ReadAborted extends Exception {
  private static final long serialVersionUID = 1L;

  final transient Stall stall;

  ReadAborted(Stall stall) {
    super(stall.why(), null, false, false);
    this.stall = stall;
  }
}
