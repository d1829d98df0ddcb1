package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.ConnectApi;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that can be known before the pause. Finding it out changes nothing.
 *
 * @param objects null if the admin accounts cannot see the servers' stored objects
 * @param reverse null unless the way back is wanted and has a worker
 */
record Checks(List<Check> all, @Nullable ObjectDiff objects, @Nullable ReverseNames reverse) {
  /** The caller gives the check of {@link Coverage}, which is stricter after the checksum pass. */
  static Checks run(Move move, Check coverage) throws SQLException, InterruptedException {
    Migration migration = move.migration();
    CutoverOptions options = move.options();
    List<Check> all = new ArrayList<>();
    all.add(ConnectorChecks.running(migration.source(), migration.sink(), move.cluster().health()));
    all.add(ConnectorChecks.kafka(migration.sink()));
    all.add(coverage);
    all.add(OldSide.read(move).check(options));

    Privileges privileges = Privileges.read(move);
    ObjectDiff objects = privileges.seeObjects() ? move.compareObjects() : null;
    if (objects != null) {
      privileges.requireFor(objects, options.reverse());
      all.add(ObjectChecks.definitions(move.next(), objects));
      all.add(ObjectChecks.accounts(move, objects));
      all.add(Events.read(move, objects).check());
      all.add(ObjectChecks.excluded(objects.excluded(), options));
    }
    all.add(privileges.check());

    LeftBehind leftBehind = LeftBehind.read(migration, move.old().connection());
    all.add(leftBehind.check(options));
    all.add(OtherSinks.read(move, leftBehind).check(migration));

    ReverseNames reverse = null;
    if (options.reverse()) {
      ConnectApi api = move.cluster().api().orElse(null);
      Check wayBack = new Check("The old side can follow the new one");
      if (api == null) {
        wayBack.refuse("--reverse creates two connectors. Name a worker with --connect.");
      } else {
        reverse = ReversePair.name(move, api);
        new ReversePair(migration, reverse).check(wayBack, api, options);
      }
      all.add(wayBack);
    }
    return new Checks(all, objects, reverse);
  }
}
