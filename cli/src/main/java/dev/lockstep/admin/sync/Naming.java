package dev.lockstep.admin.sync;

import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.state.StoredSink;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Gives each target its sink's name. The name that its state database holds comes first, then that
 * of a connector with its address, and last a new one. A target's place among the options counts
 * only between targets that are all new.
 */
final class Naming {
  private final Configs configs;
  private final Survey survey;
  private final Deployment deployment;
  private final Roles roles;

  Naming(Facts facts) {
    this.configs = facts.configs();
    this.survey = facts.survey();
    this.deployment = facts.deployment();
    this.roles = facts.roles();
  }

  /** In the order of the targets. Two that hold the same name both get it. */
  List<NamedTarget> targets() {
    List<String> names = new ArrayList<>();
    survey.targets().forEach(target -> names.add(held(target).orElse("")));
    fill(names, target -> addressed(target, names::contains).orElse(""));
    fill(names, target -> wayBack(target).filter(name -> !names.contains(name)).orElse(""));
    fill(names, target -> unused(target, names::contains));
    return IntStream.range(0, names.size())
        .mapToObj(i -> named(names.get(i), survey.targets().get(i)))
        .toList();
  }

  private NamedTarget named(String name, Survey.Reading<Survey.Target> target) {
    return new NamedTarget(name, target, configs.stored(name, target.server()));
  }

  /** The old primary gets the name that the move would have given it. */
  private Optional<String> wayBack(Survey.Reading<Survey.Target> target) {
    return Optional.ofNullable(roles.lastMove())
        .filter(move -> roles.wasPrimary(target.facts()))
        .map(move -> ConnectorNames.opposite(move.sinkName()))
        .filter(name -> !deployment.has(name));
  }

  private void fill(List<String> names, Function<Survey.Reading<Survey.Target>, String> name) {
    for (int i = 0; i < names.size(); i++) {
      if (names.get(i).isEmpty()) {
        names.set(i, name.apply(survey.targets().get(i)));
      }
    }
  }

  /** Of several sinks of this source, one that is not released wins, and then one on the topic. */
  private Optional<String> held(Survey.Reading<Survey.Target> target) {
    return sinksOn(target).stream()
        .filter(sink -> sink.is(Configs.identity(configs.stored(name(sink), target.server()))))
        .filter(this::followsSource)
        .filter(sink -> !roles.moved() || !sink.released() || !hasConnector(target))
        .min(
            Comparator.comparing(StoredSink::released)
                .thenComparing(sink -> !sink.topic().equals(deployment.topic()))
                .thenComparing(Naming::name))
        .map(Naming::name);
  }

  private boolean hasConnector(Survey.Reading<Survey.Target> target) {
    return addressed(target, name -> false).isPresent();
  }

  private boolean followsSource(StoredSink sink) {
    Survey.Source source = survey.source().facts();
    if (source == null) {
      return deployment.sinks().contains(name(sink));
    }
    SourceMark mark = source.mark();
    return sink.serverUuid().isEmpty() || sink.follows(mark.serverUuid(), mark.executed());
  }

  private Optional<String> addressed(
      Survey.Reading<Survey.Target> target, Predicate<String> taken) {
    return deployment.sinks().stream()
        .filter(taken.negate())
        .filter(
            name ->
                Configs.address(deployment.config(name))
                    .equalsIgnoreCase(Configs.address(configs.stored(name, target.server()))))
        .findFirst();
  }

  private String unused(Survey.Reading<Survey.Target> target, Predicate<String> taken) {
    Set<String> onTarget = new HashSet<>();
    sinksOn(target).forEach(sink -> onTarget.add(name(sink)));
    Optional.ofNullable(roles.lastMove()).ifPresent(move -> onTarget.add(move.sinkName()));
    return ConnectorNames.freeSink(taken.or(deployment::has).or(onTarget::contains));
  }

  private static List<StoredSink> sinksOn(Survey.Reading<Survey.Target> target) {
    return target.facts() == null
        ? List.of()
        : target.facts().sinks().stream().map(Survey.Held::stored).toList();
  }

  private static String name(StoredSink sink) {
    return sink.identity().connector();
  }
}
