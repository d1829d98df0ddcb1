package dev.lockstep.admin.sync;

import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.table.RenameRules;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Refuses options that name the wrong servers or connectors. */
record SetupGuards(Facts facts, List<NamedTarget> targets, Refusals refusals) {
  private static final String CLONES =
      "If they are two servers that were made from one disk, delete auto.cnf on one and restart"
          + " it.";
  private static final String APART = "For a set-up of your own, add --set topic=NAME.";

  void requireDistinctServers() {
    Map<String, Server> byUuid = new HashMap<>();
    Map<String, Server> byName = new HashMap<>();
    SourceMark mark = facts.survey().mark();
    for (NamedTarget target : targets) {
      Server server = target.server();
      Survey.Target found = target.facts();
      Server twin = byUuid.putIfAbsent(found == null ? server.address() : found.uuid(), server);
      Server namesake = byName.putIfAbsent(target.name(), server);
      if (twin != null) {
        refusals.add(
            "The targets %s and %s are one server. Name it once. %s", twin, server, CLONES);
      } else if (namesake != null) {
        refusals.add(
            "The targets %s and %s both hold the state of %s, as when one is a copy of the other."
                + " %s",
            namesake, server, target.name(), Refusals.forgetting(target.identity(), "one of them"));
      } else if (found != null
          && mark != null
          && found.uuid().equals(mark.serverUuid())
          && Configs.rename(target.config()).equals(RenameRules.NONE)) {
        refusals.add(
            "The target %s is the source's own server. Name another server, or another database on"
                + " this one. %s",
            server, CLONES);
      }
    }
  }

  void requireSameSource() {
    Deployment deployment = facts.deployment();
    Deployment.Origin origin = deployment.origin();
    SourceMark mark = facts.survey().mark();
    Server from = facts.configs().options().source();
    String read = Configs.address(deployment.config(facts.sourceName()));
    if (facts.roles().moved()
        && deployment.has(facts.sourceName())
        && !read.equalsIgnoreCase(Configs.address(facts.sourceConfig()))
        && deployment.sinks().stream().anyMatch(sink -> deployment.isAt(sink, from))) {
      refusals.add(
          "%s is no longer the primary, but a target of %s, which this command leaves out. Name"
              + " that server too.",
          from, read);
    } else if (origin != null
        && mark != null
        // On the same server, the source's task tells more exactly what has become of its position.
        && !origin.serverUuid().equals(mark.serverUuid())
        && !mark.holds(origin.position(), origin.serverUuid())
        && !facts.resets().acts(facts.sourceName())) {
      refusals.add(
          "This set-up replicates the server %s, last at %s, and %s is another server, which does"
              + " not continue it. Correct --from. To replicate that server as well, give it"
              + " another --dir, or on a cluster another --set topic=NAME. If it replaces the first"
              + " one, add --reset source.",
          origin.serverUuid(), read, from);
    }
  }

  void requireOwnDeployment() {
    Deployment deployment = facts.deployment();
    List<String> running = deployment.sinks().stream().filter(deployment::runs).toList();
    if (!deployment.otherSources().isEmpty()) {
      refusals.add(
          "The connector %s, which sync did not create, writes to the topic %s. %s",
          deployment.otherSources().get(0), deployment.topic(), APART);
    } else if (!running.isEmpty() && names().stream().noneMatch(deployment.sinks()::contains)) {
      refusals.add(
          "A sync already runs on the topic %s, to other targets: %s. To change it, name one of"
              + " them too. %s",
          deployment.topic(),
          running.stream()
              .map(name -> name + " at " + Configs.address(deployment.config(name)))
              .collect(Collectors.joining(", ")),
          APART);
    }
    for (NamedTarget target : targets) {
      if (deployment.has(target.name()) && !deployment.sinks().contains(target.name())) {
        refusals.add(
            "The target %s holds the state of %s, and the connector of that name does not read the"
                + " topic %s. If it is this target's, name its topic with --set topic=NAME."
                + " Otherwise the target needs another name. %s",
            target.server(),
            target.name(),
            deployment.topic(),
            Refusals.forgetting(target.identity(), "the target"));
      }
    }
  }

  /** A mistyped name would leave a target without the filter that was meant for it. */
  void requireKnownNames() {
    Set<String> unknown = new TreeSet<>(facts.configs().named());
    unknown.removeAll(facts.deployment().sinks());
    unknown.removeAll(names());
    unknown.remove(facts.sourceName());
    String all =
        targets.stream()
            .map(target -> target.name() + " at " + target.server())
            .collect(Collectors.joining(", "));
    if (!unknown.isEmpty()) {
      refusals.add("--set names %s, but the targets are %s.", String.join(" and ", unknown), all);
    }
    Set<String> resettable = new HashSet<>(names());
    resettable.addAll(List.of(facts.sourceName(), ConnectorNames.SOURCE));
    if (!facts.resets().typed().stream().map(Resets::nameIn).allMatch(resettable::contains)) {
      refusals.add("--reset takes source, or a target's name. The targets are %s.", all);
    }
  }

  private List<String> names() {
    return targets.stream().map(NamedTarget::name).toList();
  }
}
