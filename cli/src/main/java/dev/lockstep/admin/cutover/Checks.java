package dev.lockstep.admin.cutover;

import dev.lockstep.admin.accounts.AccountDiff;
import dev.lockstep.admin.accounts.ServerSettings;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.check.Plan;
import dev.lockstep.admin.fence.Opening;
import dev.lockstep.admin.follow.Handover;
import dev.lockstep.admin.follow.Succession;
import dev.lockstep.admin.follow.WayBack;
import dev.lockstep.admin.objects.Accounts;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectChecks;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.admin.objects.StoredObject;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that can be known before the pause. Finding it out leaves nothing changed.
 *
 * @param objects null if the admins cannot see the servers' stored objects
 * @param accounts null in the same case
 */
record Checks(
    List<Check> all,
    @Nullable ObjectDiff objects,
    @Nullable AccountDiff accounts,
    Succession succession) {
  /** The caller gives the check of {@link Coverage}, which is stricter after the checksum pass. */
  static Checks run(Move move, Check coverage) throws SQLException, InterruptedException {
    Migration migration = move.migration();
    CutoverOptions options = move.options();
    Privileges privileges = Privileges.read(move);
    List<Check> all = new ArrayList<>();
    all.add(ConnectorChecks.running(migration, move.cluster().health()));
    all.add(ConnectorChecks.kafka(migration.sinks()));
    all.add(coverage);
    all.add(LeftBehind.read(migration, move.old().connection()).check(options));
    all.add(OldSide.read(move).check(options));
    all.add(
        move.fence(options.fencesByCommand())
            .check(privileges.onOld(), options.reverse() ? move.sinkUsers() : List.of()));
    all.add(new Opening(move.next()).check(privileges.onNew()));

    all.add(
        ServerSettings.compare(
            move.old().connection(),
            move.next().connection(),
            move.next().address(),
            options.accounts().accepted()));
    Succession succession =
        Succession.plan(
            move.cluster(),
            migration,
            move.old(),
            move.next(),
            options.reverse() ? WayBack.NOW : WayBack.NONE);
    if (!privileges.seeObjects()) {
      all.add(privileges.check());
      return new Checks(all, null, null, succession);
    }

    ObjectDiff objects = move.compareObjects();
    AccountDiff accounts = Accounts.compare(migration, move.old(), move.next(), options.accounts());
    privileges.requireFor(objects, options.reverse());
    all.add(privileges.check());
    all.add(accounts.check());
    all.addAll(ofDefinitions(move));
    // The trial creates objects, for which it needs the same privileges as the cut-over.
    if (privileges.onNew().problem().isEmpty()) {
      all.addAll(ObjectChecks.all(objects, options.reverse()));
    }
    Handover handover = new Handover(move.cluster(), succession);
    all.add(handover.otherSinks(migration, move.next()));
    all.addAll(handover.check(migration, move.next()));
    return new Checks(all, objects, accounts, succession);
  }

  Plan plan(Move move) {
    return new Plan(new CutoverSteps(move.migration(), move.options(), this).all(), all);
  }

  /** The events that the old side runs. */
  static List<StoredObject> enabledEvents(ObjectDiff objects) {
    return objects.enabledEvents().stream().map(ObjectDiff.Entry::onSource).toList();
  }

  private static List<Check> ofDefinitions(Move move) throws SQLException {
    Migration migration = move.migration();
    List<Check> all = new ArrayList<>();
    all.add(DatabaseDefaults.compare(migration, move.old(), move.next()).check());
    all.add(OtherEngines.check(migration, move.old(), move.next(), move.options().reverse()));
    if (move.options().reverse()) {
      all.add(WayBackTables.check(migration, move.old(), move.next()));
    }
    return all;
  }
}
