package dev.lockstep.admin.sync;

import dev.lockstep.admin.sync.Survey.Held;
import dev.lockstep.admin.sync.Survey.Reading;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.table.TableId;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A target of the options, with its sink's name.
 *
 * @param config what the options ask for its sink
 */
record NamedTarget(String name, Reading<Survey.Target> reading, Map<String, String> config) {
  Server server() {
    return reading.server();
  }

  /** Null if the server cannot be read. */
  Survey.@Nullable Target facts() {
    return reading.facts();
  }

  SinkIdentity identity() {
    return Configs.identity(config);
  }

  /** The state that its sink has stored there. */
  Optional<Held> held() {
    return Stream.ofNullable(facts())
        .flatMap(facts -> facts.sinks().stream())
        .filter(sink -> sink.stored().is(identity()))
        .findAny();
  }

  /** The tables that its sink is to write, by the target's names. */
  Set<TableId> tables(Survey survey) {
    Survey.Source source = survey.source().facts();
    Survey.Target target = facts();
    return source == null || target == null
        ? Set.of()
        : source.tables().stream()
            .filter(Configs.tables(config)::matches)
            .map(Configs.rename(config).on(target.names())::apply)
            .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Those of the {@link #tables} that have rows which no sink owns, nor has this one released. */
  Set<TableId> strangeTables(Survey survey) {
    Set<TableId> strange = new TreeSet<>(tables(survey));
    Survey.Target target = facts();
    strange.retainAll(target == null ? Set.of() : target.filled());
    held().ifPresent(held -> strange.removeAll(held.tables()));
    return strange;
  }

  @Override
  public String toString() {
    return "%s (%s)".formatted(name, server());
  }
}
