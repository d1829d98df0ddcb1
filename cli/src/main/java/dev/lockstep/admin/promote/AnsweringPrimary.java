package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.fence.ReadOnlyFence;
import dev.lockstep.admin.objects.AdminGrants;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.table.TableId;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An old primary that is up. It is fenced and read to its end, so that no commit is lost. */
final class AnsweringPrimary implements OldPrimary {

  private final Connector source;
  private final AdminSession admin;
  private final ReadOnlyFence fence;
  private final boolean wasReadOnly;

  AnsweringPrimary(Migration migration) throws SQLException {

    this.source = migration.source();
    this.admin = migration.openSource();
    this.fence = new ReadOnlyFence(admin);
    this.wasReadOnly = admin.is("@@read_only");
    admin.execute("SET SESSION lock_wait_timeout = " + Promotion.LOCK_WAIT.toSeconds());
  }

  @Override
  public Optional<AdminSession> session() {
    return Optional.of(admin);
  }

  @Override
  public Check check(Drain drain) throws SQLException {
    AdminGrants grants = new AdminGrants(admin);
    Check check = fence.check(grants, List.of());
    grants
        .problem()
        .ifPresent(
            problem ->
                check.refuse(
                    "The old primary answers, so it must be fenced or shut down. Its admin is"
                        + " LOCKSTEP_SOURCE_ADMIN_USER. %s",
                    problem.getMessage()));
    check.warn(
        "The old primary %s answers. For a planned move, lockstep cutover also compares the rows"
            + " first, limits the pause, and can keep a way back.",
        admin.address());
    for (LagReference.Channel channel : LagReference.of(source.withoutPrompts()).replicaOf()) {
      check.warn(
          "%s is a replica of %s, which is not fenced. Go on only if that server is down.",
          admin.address(), channel.address());
    }
    return check;
  }

  @Override
  public String step() {
    return "Copy the stored objects of %s anew, and fence it with super_read_only."
        .formatted(admin.address());
  }

  @Override
  public String countersStep() {
    return "Raise the AUTO_INCREMENT counters to the old primary's.";
  }

  @Override
  public Optional<SourceMark> mark() throws SQLException {
    return Optional.of(SourceMark.read(admin.connection()));
  }

  @Override
  public void fence() throws SQLException {

    try {
      fence.raise(List.of());
    } catch (SQLException e) {
      throw Failure.error(
          "Could not fence %s, which waits for its running writes and table locks: %s. End those,"
              + " or shut that server down.",
          admin.address(), Failures.describe(e));
    }
  }

  @Override
  public void requireStill() throws SQLException {
    fence.requireHolds();
  }

  @Override
  public void beforeSwitch() throws SQLException {
    fence.persist();
  }

  /** The server may have come back, unfenced, since an interrupted run opened the target. */
  @Override
  public void beforeHandover() throws SQLException {
    if (!admin.is("@@read_only")) {
      fence.persist();
    }
  }

  @Override
  public String unfence() throws SQLException {
    if (wasReadOnly) {
      return " The old primary was read-only when this command began, and still is. To open it, run"
          + " SET GLOBAL read_only = OFF there.";
    }
    fence.lift();
    return " The old primary takes writes again.";
  }

  @Override
  public Map<TableId, BigInteger> counters(Migration migration, AdminSession next)
      throws SQLException {
    return admin.counters();
  }

  @Override
  public void close() {
    admin.close();
  }
}
