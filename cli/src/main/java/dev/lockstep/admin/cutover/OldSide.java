package dev.lockstep.admin.cutover;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.common.state.TableLocks;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What shows whether the application writes to the old side, so that a fence there would stop it.
 *
 * @param isNewSide whether source and target are one server
 * @param isTarget whether some sink writes to the tables that are to move
 */
record OldSide(
    String address, LagReference upstream, boolean isNewSide, boolean readOnly, boolean isTarget) {
  static OldSide read(Move move) throws SQLException {
    AdminSession old = move.old();
    Set<TableId> tables =
        move.migration().tables().stream().map(TableStatus::source).collect(Collectors.toSet());
    return new OldSide(
        old.address(),
        LagReference.of(move.migration().source()),
        old.value("@@server_uuid").equals(move.next().value("@@server_uuid")),
        old.is("@@read_only"),
        !TableLocks.held(old.connection(), tables).isEmpty());
  }

  Check check(CutoverOptions options) {
    Check check = new Check("The old side is the primary, and can be fenced");
    if (upstream.error() != null) {
      check.refuse("%s", upstream.error());
    } else if (!upstream.replicaOf().isEmpty()) {
      check.refuse(
          "The source connector reads %s, a replica of %s, where a fence would not stop the"
              + " application. Point its database.hostname at the primary. If this server is the"
              + " primary, run RESET REPLICA ALL on it.",
          address, upstream.replicaOf().get(0).address());
    }
    if (!options.fencesByCommand() && isNewSide) {
      check.refuse(
          "Source and target are one server, so read_only would stop the sink too. Give"
              + " --fence-command and --unfence-command.");
    }
    if (!options.fencesByCommand() && readOnly) {
      check.refuse(
          "%s is read-only already, so the application may have moved to another server, whose"
              + " writes this target lacks. If you have fenced it yourself, give --fence-command"
              + " true --unfence-command true.",
          address);
    }
    if (isTarget) {
      check.refuse(
          "A sink writes to the tables on %s, so the application does not. Cut over to that server"
              + " first, or release that sink.",
          address);
    }
    return check;
  }
}
