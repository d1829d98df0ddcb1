package dev.lockstep.admin.accounts;

import java.util.List;

/**
 * What the operator has decided about accounts that the target already has. An account is named as
 * {@code user@host}.
 *
 * @param altered the accounts to make equal to the source's
 * @param accepted the accounts that keep their own password on the target, and the names of the
 *     settings that may differ
 */
public record AccountChoices(List<String> altered, List<String> accepted) {}
