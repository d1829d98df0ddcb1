package dev.lockstep.admin.connect;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where the connectors' configs are, and which connectors an operation is about.
 *
 * @param connect the URL of Connect's REST API; if it is null and there is no file and no
 *     directory, the default worker is asked
 * @param files connectors' JSON files, which replace Connect's configs of the same names
 * @param sinks the names of the chosen sinks; an empty list chooses all
 * @param settings values to use in place of the configs', by {@code [WHO/]KEY}
 * @param secrets a file of more such values, which may be passwords
 * @param fillPlaceholders whether the configs from Connect may name this machine's secrets
 * @param directory the directory of a running {@code sync}, in place of {@code connect}
 */
public record Selection(
    @Nullable String connect,
    List<Path> files,
    List<String> sinks,
    @Nullable String topic,
    Map<String, String> settings,
    @Nullable Path secrets,
    boolean fillPlaceholders,
    @Nullable Path directory) {
  /** All connectors of the {@code sync} that runs in the directory. */
  public static Selection ofDirectory(Path directory) {
    return new Selection(null, List.of(), List.of(), null, Map.of(), null, false, directory);
  }

  /** All connectors of the cluster at the URL. */
  public static Selection ofConnect(String url) {
    return new Selection(url, List.of(), List.of(), null, Map.of(), null, false, null);
  }

  /** Whether all configs come from files, so that no worker is asked. */
  boolean namesOnlyFiles() {
    return connect == null && directory == null && !files.isEmpty();
  }
}
