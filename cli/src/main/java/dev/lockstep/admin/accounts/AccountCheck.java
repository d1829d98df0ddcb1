package dev.lockstep.admin.accounts;

import dev.lockstep.admin.accounts.Grant.Batch;
import dev.lockstep.admin.accounts.Grant.Level;
import dev.lockstep.admin.accounts.Grant.Link;
import dev.lockstep.admin.accounts.Grant.Privilege;
import dev.lockstep.admin.check.Check;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.mysql.Sessions;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds what keeps the target's accounts from doing what the source's do. */
record AccountCheck(WantedAccounts all, List<Comparison> comparisons, String address) {
  Check run() throws SQLException {
    Check check = new Check("The new side has the accounts, roles and grants, or can get them");
    for (Comparison account : comparisons) {
      obstacle(account).ifPresent(message -> check.refuse("%s", message));
      if (!account.isDue()) {
        differences(check, account);
      }
      lostRoles(check, account.name());
    }
    for (AccountName definer : all.scope().runAs()) {
      definer(check, definer);
    }
    sharedUsers(check);
    adminsPrivileges(check);
    return check;
  }

  /** An application may log in by an admin's or a connector's user name, which is not compared. */
  private void sharedUsers(Check check) throws SQLException {
    Set<String> users = applicationUsers();
    for (AccountName name : all.source().accounts().keySet()) {
      if (!users.contains(name.user()) || all.isCompared(name) || all.scope().ignores(name)) {
        continue;
      }
      String use =
          "Something uses the moved databases as '%s', an admin's or a connector's user, so account %s is not copied."
              .formatted(name.user(), name);
      if (all.target().has(name)) {
        check.warn("%s See that it has the same password and grants on %s.", use, address);
      } else {
        check.refuse("%s Create it on %s, or give --exclude %s.", use, address, name.typed());
      }
    }
  }

  /** The users of the sessions that are not Lockstep's, and are in a moved database. */
  private Set<String> applicationUsers() throws SQLException {
    Set<String> users = new TreeSet<>();
    Queries.list(
            all.source().connection(),
            "SELECT DISTINCT USER, DB FROM information_schema.PROCESSLIST WHERE DB IS NOT NULL AND "
                + Sessions.NOT_OURS,
            row -> Map.entry(row.getString(1), row.getString(2)))
        .stream()
        .filter(session -> all.scope().databases().contains(session.getValue()))
        .forEach(session -> users.add(session.getKey()));
    return users;
  }

  /** Why an account that is due cannot be created or altered. */
  Optional<String> obstacle(Comparison account) {
    Login login = account.wanted().login();
    boolean setsPassword = account.isDue() && account.needsPassword() && !login.isRole();
    String byHand =
        "create the account there yourself, and give --accept %1$s --alter-account %1$s"
            .formatted(account.name().typed());
    if (setsPassword && !all.target().dialect().plugins().contains(login.plugin())) {
      return Optional.of(
          ("Account %1$s logs in by %2$s, a plugin that %3$s lacks. %4$s Or run this on the source:"
                  + " ALTER USER %1$s IDENTIFIED WITH caching_sha2_password BY '<its password>';"
                  + " Or %5$s.")
              .formatted(account.name(), login.plugin(), address, install(login.plugin()), byHand));
    } else if (setsPassword && login.multiFactor()) {
      return Optional.of(
          "Account %s has several authentication factors, which cannot be copied to %s. So %s."
              .formatted(account.name(), address, byHand));
    } else if (account.isDue()
        && all.target().dialect().wildcards()
        && account.toGive().stream().anyMatch(grant -> grant.level() == Level.PARTIAL_REVOKE)) {
      return Optional.of(
          "Account %s has a partial revoke. Run this on %s: SET PERSIST partial_revokes = ON;"
              .formatted(account.name(), address));
    }
    return Optional.empty();
  }

  private static String install(String plugin) {
    return plugin.equals("mysql_native_password")
        ? "MySQL 8.4 has it if it is started with mysql_native_password=ON; 9.0 has removed it."
        : "Install it there.";
  }

  private void differences(Check check, Comparison account) {
    String sentence =
        "On %s, account %s %s. To make it equal to the source's, give --alter-account %s."
            .formatted(address, account.name(), account.differences(), account.name().typed());
    if (!account.shortfalls().isEmpty()) {
      check.refuse(
          "%s%s",
          sentence,
          account.needsPassword()
              ? " If the application can log in there as it is, give --accept "
                  + account.name().typed()
                  + "."
              : "");
    } else if (!account.surplus().isEmpty()) {
      check.warn("%s", sentence);
    }
  }

  private void lostRoles(Check check, AccountName name) {
    Account account = all.source().accounts().get(name);
    List<AccountName> lost =
        account == null
            ? List.of()
            : account.linked(Level.ROLE).stream().filter(all::isLost).toList();
    if (!lost.isEmpty()) {
      check.warn(
          "Account %s has the role %s, which is not copied. Grant it on %s what it needs of that.",
          name, AccountName.list(lost), address);
    }
  }

  /** This covers the definers that are not compared, and the rights that a lost role gave. */
  private void definer(Check check, AccountName name) throws SQLException {
    Account onSource = all.source().accounts().get(name);
    Account onTarget = all.target().accounts().get(name);
    if (onSource == null
        || (all.isCompared(name) && onSource.linked(Level.ROLE).stream().noneMatch(all::isLost))) {
      return;
    } else if (onTarget == null) {
      if (!all.isCompared(name)) {
        check.refuse(
            "A stored object runs as %s, an account that is not copied and that %s lacks. Create"
                + " it there, or exclude the object.",
            name, address);
      }
      return;
    }
    List<Grant> lacking = all.target().lacking(onTarget, all.rightsOf(onSource));
    if (!lacking.isEmpty()) {
      check.refuse(
          "A stored object runs as %s, which has fewer privileges on the target than on the source."
              + " Run this on %s: %s",
          name,
          address,
          Batch.of(lacking).stream()
              .map(batch -> batch.give(name) + ";")
              .collect(Collectors.joining(" ")));
    }
  }

  private void adminsPrivileges(Check check) throws SQLException {
    List<Comparison> due = comparisons.stream().filter(Comparison::isDue).toList();
    if (due.isEmpty()) {
      return;
    }
    List<Grant> changed =
        due.stream()
            .flatMap(account -> Stream.concat(account.toGive().stream(), account.toTake().stream()))
            .toList();
    Grants admin = Grants.of(all.target().connection());
    Set<String> missing = new TreeSet<>();
    for (Grant grant : changed) {
      if (grant instanceof Privilege privilege
          && !privilege.name().equals("GRANT OPTION")
          && !admin.canGrant(privilege.name())) {
        missing.add(privilege.name());
      }
    }
    boolean readOnly = "1".equals(Queries.string(all.target().connection(), "SELECT @@read_only"));
    Stream.of("CREATE USER", "ROLE_ADMIN", "CONNECTION_ADMIN")
        .filter(name -> readOnly || !name.equals("CONNECTION_ADMIN"))
        .filter(name -> name.equals("CREATE USER") || !admin.has("SUPER", null))
        .filter(name -> !admin.has(name, null))
        .forEach(missing::add);
    if (!missing.isEmpty()) {
      check.refuse(
          "The admin account cannot create or alter %s. Exclude those, or run this on %s: GRANT %s"
              + " ON *.* TO %s WITH GRANT OPTION;",
          due.stream().map(account -> account.name().typed()).collect(Collectors.joining(", ")),
          address,
          String.join(", ", missing),
          admin.account());
    }
    proxies(check, changed);
  }

  /** No global privilege lets an admin grant PROXY. */
  private void proxies(Check check, List<Grant> changed) throws SQLException {
    Account admin = all.target().accounts().get(AccountName.current(all.target().connection()));
    Set<Grant> held = admin == null ? Set.of() : admin.grants();
    if (!held.contains(new Link(Level.PROXY, new AccountName("", ""), true))
        && changed.stream()
            .anyMatch(
                grant -> grant.level() == Level.PROXY && !held.contains(grant.withGrantOption()))) {
      check.refuse(
          "The admin account cannot grant PROXY. As root@localhost, run this on %s: GRANT PROXY ON"
              + " ''@'' TO %s WITH GRANT OPTION;",
          address, AccountName.current(all.target().connection()));
    }
  }
}
