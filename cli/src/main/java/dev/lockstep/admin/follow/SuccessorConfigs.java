package dev.lockstep.admin.follow;

import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.connect.Role;
import dev.lockstep.admin.follow.Succession.Successor;
import dev.lockstep.common.config.Predecessor;
import dev.lockstep.common.config.Settings;
import dev.lockstep.common.table.RenameRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The configs on the new primary and of the way back: the old ones, with the servers swapped. */
record SuccessorConfigs(Succession succession, Connector oldSource, Successor successor) {
  /** What made a sink keep less than its source has, or keep it later. */
  private static final Pattern FORWARD_ONLY =
      Pattern.compile(
          "ddl\\.approved|apply\\.delay\\.ms|stop\\.before\\..*|row\\.filter|column\\.(in|ex)clude\\.list|database\\.rename");

  /**
   * @param movedSink any sink on the new primary
   * @param position the new primary's, before it took the application's writes
   */
  Map<String, String> source(Connector movedSink, String position, Predecessor predecessor) {
    Map<String, String> config =
        succession.renaming().config(Role.SOURCE, swapped(oldSource, movedSink));
    List<String> excluded =
        new ArrayList<>(Renaming.entries(config.getOrDefault(Settings.TABLE_EXCLUDE, "")));
    excluded.addAll(successor.leftOut());
    config.keySet().removeIf(key -> key.startsWith(Predecessor.PREFIX));
    config.putAll(predecessor.settings());
    config.put("name", successor.source());
    config.put("topic", successor.topic());
    config.put(Renaming.DATABASES, String.join(",", successor.databases()));
    config.put(Settings.TABLE_EXCLUDE, String.join(",", Settings.entries(excluded)));
    config.put("first.copy", "on_request");
    config.put("start.position", position);
    return config;
  }

  Predecessor predecessor(String topicId, String position, boolean ahead, @Nullable String doubts) {
    Renaming renaming = succession.renaming();
    return new Predecessor(
        oldSource.name(),
        oldSource.topic(),
        topicId,
        Predecessor.movesOf(oldSource.storedConfig()) + 1,
        position,
        ahead,
        succession.renamesTables() ? null : renaming.text(),
        renaming.doubts(doubts));
  }

  Map<String, String> wayBack(Connector movedSink) {
    Map<String, String> forward = swapped(movedSink, oldSource);
    forward.keySet().removeIf(FORWARD_ONLY.asMatchPredicate());
    Map<String, String> config = succession.renaming().config(Role.SINK, forward);
    config.computeIfPresent(Settings.TABLE_RENAME, (key, value) -> renamedBack(movedSink));
    config.put("name", successor.waysBack().get(movedSink.name()));
    config.put("topics", successor.topic());
    config.put(SinkRepoint.EXISTING_TABLES, SinkRepoint.REJOIN);
    if (succession.wayBack() == WayBack.LATER) {
      config.put(Settings.REJOIN_PENDING, "true");
    }
    return config;
  }

  private static String renamedBack(Connector sink) {
    return new TreeMap<>(RenameRules.parse(List.of(), sink.list(Settings.TABLE_RENAME)).tables())
        .entrySet().stream()
            .map(names -> names.getValue() + ":" + names.getKey())
            .collect(Collectors.joining(","));
  }

  private static Map<String, String> swapped(Connector connector, Connector other) {
    Map<String, String> config = new TreeMap<>(connector.storedConfig());
    config.keySet().removeIf(key -> Connector.namesServer(key) || key.equals(Settings.FORCE));
    Map<String, String> server = new TreeMap<>(other.storedConfig());
    server.keySet().removeIf(key -> !Connector.namesServer(key));
    config.putAll(server);
    return config;
  }
}
