package dev.lockstep.admin.accounts;

import java.util.List;
import java.util.Set;

/**
 * An account or a role.
 *
 * @param unfinished whether Lockstep has created it, and has yet to give it some of its grants
 */
record Account(
    AccountName name,
    Login login,
    Set<Grant> grants,
    Set<AccountName> defaultRoles,
    boolean unfinished) {
  Account with(Set<Grant> otherGrants, Set<AccountName> otherDefaultRoles) {
    return new Account(name, login, otherGrants, otherDefaultRoles, unfinished);
  }

  /** Its roles, or the accounts that it is a proxy for. */
  List<AccountName> linked(Grant.Level level) {
    return grants.stream()
        .filter(grant -> grant.level() == level)
        .map(grant -> ((Grant.Link) grant).other())
        .toList();
  }

  /** Its grants that the other account does not have in this very form. */
  List<Grant> grantsBeyond(Account other) {
    return grants.stream().filter(grant -> !other.grants.contains(grant)).toList();
  }
}
