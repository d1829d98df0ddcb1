package dev.lockstep.admin.accounts;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.admin.accounts.Grant.Level;
import dev.lockstep.admin.accounts.Grant.Link;
import dev.lockstep.admin.accounts.Grant.Privilege;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Decides which of the source's accounts the target should have, and in what form. */
record WantedAccounts(AccountScope scope, ServerAccounts source, ServerAccounts target) {
  /** What a stored object can need of its definer in a database. */
  private static final List<String> OF_DEFINERS =
      List.of(
          "SELECT",
          "INSERT",
          "UPDATE",
          "DELETE",
          "EXECUTE",
          "TRIGGER",
          "EVENT",
          "CREATE TEMPORARY TABLES");

  Translation translation() {
    return new Translation(scope, source.dialect(), target.dialect());
  }

  /** The accounts in the target's terms, in the order of their names. */
  List<Account> all() {
    List<AccountName> needed =
        source.accounts().values().stream()
            .filter(account -> isCompared(account.name()))
            .filter(account -> scope.definers().contains(account.name()) || !staysBehind(account))
            .map(Account::name)
            .toList();
    return source.reachedFrom(needed, Level.ROLE, Level.PROXY).stream()
        .filter(account -> isCompared(account.name()))
        .map(this::translated)
        .toList();
  }

  /** An admin's or a connector's account is created only where a stored object needs it. */
  boolean isCompared(AccountName name) {
    Account present = target.accounts().get(name);
    return !scope.ignores(name)
        && (!scope.isOwn(name)
            || (scope.definers().contains(name) && (present == null || present.unfinished())));
  }

  /** Whether all that the account may do is in databases that do not move. */
  private boolean staysBehind(Account account) {
    List<Grant> privileges =
        source.reachedFrom(List.of(account.name()), Level.ROLE, Level.PROXY).stream()
            .flatMap(reached -> reached.grants().stream())
            .filter(Privilege.class::isInstance)
            .toList();
    return !privileges.isEmpty() && translation().forTarget(privileges).isEmpty();
  }

  private Account translated(Account account) {
    return account.with(
        translation().forTarget(account.grants()).stream()
            .filter(
                grant ->
                    !(grant instanceof Link link
                        && link.level() == Level.ROLE
                        && isLost(link.other())))
            .collect(toSet()),
        account.defaultRoles().stream().filter(role -> !isLost(role)).collect(toSet()));
  }

  /** Whether the target lacks a role, and is not going to get it. */
  boolean isLost(AccountName role) {
    return !isCompared(role) && !target.has(role);
  }

  /** What a definer may do in the moved databases of the source, in the target's terms. */
  Set<Grant> rightsOf(Account definer) throws SQLException {
    List<Grant> rights = new ArrayList<>();
    var effective = source.effective(definer);
    for (String database : scope.databases()) {
      OF_DEFINERS.stream()
          .filter(name -> effective.has(name, database))
          .forEach(
              name ->
                  rights.add(
                      Privilege.of(Level.DATABASE, name, source.dialect().exactly(database))));
    }
    for (Grant grant : source.atLogin(definer)) {
      if (grant instanceof Privilege privilege
          && !privilege.object().name().isEmpty()
          && OF_DEFINERS.contains(privilege.name())) {
        rights.add(grant);
      }
    }
    return translation().forTarget(rights);
  }
}
