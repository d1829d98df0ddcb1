package dev.lockstep.admin.accounts;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.common.mysql.Failures;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The source's accounts and roles beside the target's. */
public final class AccountDiff {
  public enum State {
    MISSING,
    DIFFERS,
    CREATED,
    ALTERED,
    /** The target has the account, or some of its grants, and the source does not. */
    EXTRA
  }

  /**
   * The component names are part of the JSON output.
   *
   * @param account the name as {@code user@host}
   * @param detail how the target's account differs; empty if there is nothing to say
   */
  public record Line(String account, State state, String detail) {
    public boolean due() {
      return state == State.MISSING || state == State.DIFFERS;
    }
  }

  private interface Step {
    void run(Comparison account) throws SQLException;
  }

  private final AccountScope scope;
  private final AccountChoices choices;
  private final ServerAccounts source;
  private final Connection target;
  private final String address;
  private final Map<AccountName, State> applied = new HashMap<>();
  private AccountCheck latest;

  /** Both sessions are admins'. {@code address} is the target's. */
  public AccountDiff(
      AccountScope scope,
      AccountChoices choices,
      Connection source,
      Connection target,
      String address)
      throws SQLException {
    this.scope = scope;
    this.choices = choices;
    this.source = ServerAccounts.read(source);
    this.target = target;
    this.address = address;
    this.latest = compare();
    for (String name : choices.altered()) {
      if (this.source.accounts().keySet().stream()
          .noneMatch(account -> account.isAmong(List.of(name)))) {
        throw Failure.invalid(
            "--alter-account names %s, and the source has no such account. Write it as user@host.",
            name);
      }
    }
  }

  private AccountCheck compare() throws SQLException {
    WantedAccounts all = new WantedAccounts(scope, source, ServerAccounts.read(target));
    List<Comparison> comparisons = new ArrayList<>();
    for (Account wanted : all.all()) {
      comparisons.add(Comparison.of(wanted, all, choices));
    }
    return new AccountCheck(all, comparisons, address);
  }

  /** What {@link #apply} is going to mend is no problem. */
  public Check check() throws SQLException {
    Check check = latest.run();
    for (AccountName name : source.accounts().keySet()) {
      if (name.isAmong(choices.altered()) && !latest.all().isCompared(name)) {
        check.warn(
            "Account %s is not altered, since it is excluded, or is an admin's, a connector's or"
                + " the server's own.",
            name);
      }
    }
    if (!extra().isEmpty()) {
      check.warn(
          "Only %s has these accounts: %s. If the source has dropped one, drop it there too.",
          address, AccountName.list(extra()));
    }
    return check;
  }

  /** The accounts that {@link #apply} creates or alters. */
  public List<AccountName> toApply() {
    return due().stream().map(Comparison::name).toList();
  }

  private List<Comparison> due() {
    return latest.comparisons().stream()
        .filter(account -> account.isDue() && latest.obstacle(account).isEmpty())
        .toList();
  }

  /** The accounts that are not, or were not, the same on both servers. */
  public List<Line> lines() {
    List<Line> lines = new ArrayList<>();
    for (Comparison account : latest.comparisons()) {
      State state = applied.get(account.name());
      if (account.present() == null) {
        state = State.MISSING;
      } else if (!account.shortfalls().isEmpty()) {
        state = State.DIFFERS;
      } else if (!account.surplus().isEmpty()) {
        state = State.EXTRA;
      }
      if (state != null) {
        lines.add(new Line(account.name().typed(), state, account.differences()));
      }
    }
    extra().forEach(name -> lines.add(new Line(name.typed(), State.EXTRA, "")));
    return lines;
  }

  private List<AccountName> extra() {
    return latest.all().target().accounts().keySet().stream()
        .filter(name -> !source.has(name) && !scope.ignores(name) && !scope.isOwn(name))
        .toList();
  }

  /**
   * Creates the missing accounts, and alters those that the operator has named. A grant on a column
   * or a routine that the target lacks is left for the next call.
   *
   * @return a message for each account on which a statement has failed
   */
  public List<String> apply() throws SQLException {
    if (due().isEmpty()) {
      return List.of();
    }
    AccountWriter writer = new AccountWriter(target);
    Map<AccountName, String> failures = new LinkedHashMap<>();
    latest = compare();
    List<AccountName> names = toApply();
    // All accounts come first, since a grant can name any of them as a role.
    each(names, failures, account -> createOrRevoke(writer, account));
    each(names, failures, account -> complete(writer, account));
    writer.tidy();
    return List.copyOf(failures.values());
  }

  private void createOrRevoke(AccountWriter writer, Comparison account) throws SQLException {
    Account present = account.present();
    if (present == null) {
      writer.create(account.wanted());
    }
    writer.take(account.name(), account.toTake());
    applied.put(
        account.name(), present == null || present.unfinished() ? State.CREATED : State.ALTERED);
  }

  private static void complete(AccountWriter writer, Comparison account) throws SQLException {
    boolean whole = writer.give(account.name(), account.toGive());
    if (account.needsPassword()) {
      writer.setPassword(account.name(), account.wanted().login());
    }
    writer.setOptions(account.wanted());
    if (whole && account.present() != null && account.present().unfinished()) {
      writer.finish(account.name());
    }
  }

  /** Takes the step for each of these accounts that has not failed, and reads the target again. */
  private void each(List<AccountName> names, Map<AccountName, String> failures, Step step)
      throws SQLException {
    for (Comparison account : latest.comparisons()) {
      try {
        if (names.contains(account.name()) && !failures.containsKey(account.name())) {
          step.run(account);
        }
      } catch (SQLException e) {
        if (Failures.isTransient(e)) {
          throw e;
        }
        failures.put(
            account.name(),
            "Could not create or alter account %s on %s: %s. To leave it out, give --exclude %s."
                .formatted(account.name(), address, Failures.describe(e), account.name().typed()));
      }
    }
    latest = compare();
  }
}
