package dev.lockstep.cli;

import dev.lockstep.admin.accounts.AccountChoices;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The operator's decisions about accounts and settings that differ on a target. */
final class AccountOptions {
  @Option(
      names = "--alter-account",
      paramLabel = "USER@HOST",
      split = ",",
      description = "Make this account of the target equal to the source's.")
  List<String> altered = new ArrayList<>();

  @Option(
      names = "--accept",
      paramLabel = "NAME",
      split = ",",
      description = "Let this setting differ, or this user@host keep its password on the target.")
  List<String> accepted = new ArrayList<>();

  AccountChoices choices() {
    return new AccountChoices(altered, accepted);
  }
}
