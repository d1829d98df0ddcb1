package dev.lockstep.admin.sync;

import java.util.List;
import java.util.Map;

/**
 * What {@code lockstep sync} is asked for.
 *
 * @param databases the entries of {@code database.include.list}; none takes all
 * @param settings connector settings, by {@code [WHO/]KEY}; an empty value removes the key
 * @param adopt whether the sinks take over tables that have rows
 * @param reset the connectors that give up their position: the source begins a new stream, and a
 *     sink goes on from the topic's end
 */
public record SyncOptions(
    Server source,
    List<String> databases,
    List<Server> targets,
    Map<String, String> settings,
    boolean adopt,
    List<String> reset) {

  SyncOptions with(
      Server source,
      List<String> databases,
      List<Server> targets,
      Map<String, String> settings,
      List<String> reset) {
    return new SyncOptions(source, databases, targets, settings, adopt, reset);
  }

  /** Leaves out the settings, which may hold secrets. */
  @Override
  public String toString() {
    return source + " to " + targets;
  }
}
