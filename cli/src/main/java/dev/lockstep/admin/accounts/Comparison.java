package dev.lockstep.admin.accounts;

import dev.lockstep.admin.accounts.Grant.Batch;
import dev.lockstep.admin.accounts.Grant.Level;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One account as the target should have it, beside what the target has.
 *
 * @param present the target's account with only its comparable grants; null if there is none
 * @param asked whether the operator has asked for it to be altered
 * @param ownPassword whether the target's account is to keep its password
 * @param shortfalls how the target's account could fail the application, in words
 * @param surplus what the target's account may do beyond the source's, in words
 */
record Comparison(
    Account wanted,
    @Nullable Account present,
    boolean asked,
    boolean ownPassword,
    List<String> shortfalls,
    List<String> surplus) {
  static Comparison of(Account wanted, WantedAccounts all, AccountChoices choices)
      throws SQLException {
    boolean asked = wanted.name().isAmong(choices.altered());
    Account found = all.target().accounts().get(wanted.name());
    if (found == null) {
      return new Comparison(wanted, null, asked, false, List.of(), List.of());
    }
    Account present =
        found.with(all.translation().comparable(found.grants()), found.defaultRoles());
    boolean ownPassword = wanted.name().isAmong(choices.accepted());
    List<Grant> absent = wanted.grantsBeyond(present);
    List<Grant> extra = present.grantsBeyond(wanted);

    List<String> shortfalls = new ArrayList<>();
    if (!ownPassword && !present.login().hasPasswordOf(wanted.login())) {
      shortfalls.add("has another password hash");
    }
    if (!present.login().hasOptionsOf(wanted.login())) {
      shortfalls.add("has another lock, expiry, limit or TLS requirement");
    }
    say(shortfalls, "lacks ", all.target().lacking(found, only(absent, false)));
    say(shortfalls, "has a partial revoke of ", only(extra, true));
    Set<AccountName> inactive = new TreeSet<>(wanted.defaultRoles());
    inactive.removeAll(present.defaultRoles());
    if (!inactive.isEmpty()) {
      shortfalls.add("lacks the default role " + AccountName.list(inactive));
    }

    List<String> surplus = new ArrayList<>();
    say(surplus, "also has ", only(extra, false));
    say(surplus, "lacks the partial revoke of ", only(absent, true));
    if (!wanted.defaultRoles().containsAll(present.defaultRoles())) {
      surplus.add("has more default roles");
    }
    return new Comparison(wanted, present, asked, ownPassword, shortfalls, surplus);
  }

  private static List<Grant> only(List<Grant> grants, boolean partialRevokes) {
    return grants.stream()
        .filter(grant -> (grant.level() == Level.PARTIAL_REVOKE) == partialRevokes)
        .toList();
  }

  private static void say(List<String> words, String verb, List<Grant> grants) {
    if (!grants.isEmpty()) {
      words.add(verb + Batch.describe(grants));
    }
  }

  AccountName name() {
    return wanted.name();
  }

  /** All differences, as the end of a sentence about the target's account. */
  String differences() {
    return String.join(", and ", Stream.concat(shortfalls.stream(), surplus.stream()).toList());
  }

  /** Whether applying creates or alters the account. */
  boolean isDue() {
    return present == null || present.unfinished() || (asked && !differences().isEmpty());
  }

  boolean needsPassword() {
    return present == null || !(ownPassword || present.login().hasPasswordOf(wanted.login()));
  }

  List<Grant> toGive() {
    return present == null ? List.copyOf(wanted.grants()) : wanted.grantsBeyond(present);
  }

  List<Grant> toTake() {
    return present == null ? List.of() : present.grantsBeyond(wanted);
  }
}
