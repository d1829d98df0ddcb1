package dev.lockstep.admin.accounts;

import dev.lockstep.admin.accounts.Grant.Level;
import dev.lockstep.admin.accounts.Grant.Privilege;
import dev.lockstep.common.mysql.DatabasePattern;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts an account's grants into the target's terms: its database names, its version's privileges,
 * and its way of reading wildcards. A grant on a database that takes no part in the move is left
 * out on both sides, since on the target that database would be somebody else's.
 */
record Translation(AccountScope scope, Dialect source, Dialect target) {
  Set<Grant> forTarget(Collection<Grant> grants) {
    Set<Grant> translated = new HashSet<>();
    for (Grant grant : grants) {
      if (!(grant instanceof Privilege privilege)) {
        translated.add(grant);
      } else if (!staysBehind(privilege)) {
        translate(privilege).forEach(translated::add);
      }
    }
    scope.databases().forEach(database -> translated.addAll(forUnmatched(grants, database)));
    return onTarget(translated, false);
  }

  /** Those of a target account's grants that the source can be expected to have too. */
  Set<Grant> comparable(Collection<Grant> grants) {
    return onTarget(grants, true);
  }

  private Set<Grant> onTarget(Collection<Grant> grants, boolean knownToSource) {
    return grants.stream()
        .filter(
            grant ->
                !(grant instanceof Privilege privilege)
                    || !(isOnOther(privilege, target, scope.targetDatabases())
                        || (knownToSource && source.namesOf(privilege.name()).isEmpty())))
        .collect(Collectors.toSet());
  }

  boolean staysBehind(Privilege privilege) {
    return isOnOther(privilege, source, scope.databases());
  }

  private static boolean isOnOther(Privilege privilege, Dialect server, List<String> moved) {
    String database =
        privilege.level() == Level.DATABASE
            ? server.literal(privilege.database())
            : privilege.database();
    return server.databases().contains(database) && !moved.contains(database);
  }

  private Stream<Privilege> translate(Privilege privilege) {
    TableId object = privilege.object();
    boolean moved = scope.databases().contains(object.database());
    return switch (privilege.level()) {
      case DYNAMIC ->
          target.namesOf(privilege.name()).stream()
              .map(name -> Privilege.dynamic(name, privilege.grantable()));
      case DATABASE -> Stream.of(privilege.movedTo(new TableId(respelled(object.database()), "")));
      case PARTIAL_REVOKE ->
          Stream.of(privilege.movedTo(new TableId(scope.rename().apply(object.database()), "")));
      case TABLE -> Stream.of(privilege.movedTo(scope.rename().apply(object)));
      case COLUMN, FUNCTION, PROCEDURE ->
          moved && !scope.moves().test(object)
              ? Stream.empty()
              : Stream.of(privilege.movedTo(scope.rename().apply(object)));
      default -> Stream.of(privilege);
    };
  }

  /** A grant on databases keeps its spelling, unless that would give it another meaning. */
  private String respelled(String granted) {
    String name = source.literal(granted);
    String renamed = scope.rename().apply(name);
    return renamed.equals(name) && source.wildcards() == target.wildcards()
        ? granted
        : target.exactly(renamed);
  }

  /**
   * The grants that a database needs by name, since the wildcard that covers it on the source does
   * not on the target. Of several that match, MySQL uses only the most specific.
   */
  private List<Privilege> forUnmatched(Collection<Grant> grants, String database) {
    List<Privilege> matching =
        grants.stream()
            .filter(grant -> grant.level() == Level.DATABASE)
            .map(Privilege.class::cast)
            .filter(grant -> onSource(grant).covers(database))
            .toList();
    int most = matching.stream().mapToInt(grant -> onSource(grant).specificity()).max().orElse(0);
    String renamed = scope.rename().apply(database);
    return matching.stream()
        .filter(grant -> onSource(grant).specificity() == most)
        .filter(
            grant ->
                staysBehind(grant) || !target.pattern(respelled(grant.database())).covers(renamed))
        .map(grant -> grant.movedTo(new TableId(target.exactly(renamed), "")))
        .toList();
  }

  private DatabasePattern onSource(Privilege grant) {
    return source.pattern(grant.database());
  }
}
