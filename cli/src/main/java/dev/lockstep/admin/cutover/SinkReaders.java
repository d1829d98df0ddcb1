package dev.lockstep.admin.cutover;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.state.SinkSnapshot;
import dev.lockstep.admin.state.StateReader;
import java.util.List;

/** Reads the state of all sinks that move, each through its own account. */
record SinkReaders(List<StateReader> all) implements AutoCloseable {
  static SinkReaders of(List<Connector> sinks) {
    return new SinkReaders(sinks.stream().map(StateReader::new).toList());
  }

  List<SinkSnapshot> read() {
    return all.stream().map(StateReader::read).toList();
  }

  /** Another thread may call this. A later read opens new sessions. */
  @Override
  public void close() {
    all.forEach(StateReader::close);
  }
}
