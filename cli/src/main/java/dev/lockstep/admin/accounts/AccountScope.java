package dev.lockstep.admin.accounts;

import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What moves from the source to the target, as far as accounts are concerned. All names are the
 * source's.
 *
 * @param moves whether a table, a view or a routine gets to the target
 * @param ownUsers the user names of the admins and the connectors, whose accounts are not compared
 * @param definers the accounts that the stored objects name as their definer
 * @param runAs those of the definers whose privileges an object runs with
 * @param excluded the names that the operator has excluded, which for an account is {@code
 *     user@host}
 */
public record AccountScope(
    List<String> databases,
    RenameRules rename,
    Predicate<TableId> moves,
    Set<String> ownUsers,
    Set<AccountName> definers,
    Set<AccountName> runAs,
    List<String> excluded) {
  /** Each server's root is taken for an admin's account. */
  boolean isOwn(AccountName name) {
    return name.user().equals("root") || ownUsers.contains(name.user());
  }

  boolean ignores(AccountName name) {
    return name.isServersOwn() || name.isAmong(excluded);
  }

  List<String> targetDatabases() {
    return databases.stream().map(rename::apply).toList();
  }
}
