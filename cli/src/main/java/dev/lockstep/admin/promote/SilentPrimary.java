package dev.lockstep.admin.promote;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.table.TableId;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * An old primary that cannot be asked or fenced.
 *
 * @param why completes a sentence that begins with its address
 */
record SilentPrimary(PrimaryProbe probe, String why) implements OldPrimary {
  /** The application is waiting, and a server that has restarted greets at once. */
  private static final Duration SECOND_LOOK = Duration.ofMillis(250);

  @Override
  public Optional<AdminSession> session() {
    return Optional.empty();
  }

  @Override
  public Check check(Drain drain) throws InterruptedException {
    Check check = new Check("The old primary is down");
    String address = probe.admin().address();

    Optional<Connector> hearing = drain.sourceThatStillWrites();
    if (hearing.isPresent()) {
      check.refuse(
          "From here, %s %s. But the %s still reads from the old primary, so that is up and may"
              + " take writes. Shut it down, or give its address from here with --set"
              + " source/database.hostname=HOST and --set source/database.port=PORT.",
          address, why, hearing.get());
    } else {
      check.warn(
          "The old primary %s %s. It cannot be fenced, so go on only if it is down and the"
              + " application cannot write to it again. Commits that had not reached Kafka stay"
              + " there until it rejoins.",
          address, why);
    }
    return check;
  }

  @Override
  public String step() {
    return "Take your word that %s is down.".formatted(probe.admin().address());
  }

  @Override
  public String countersStep() {
    return "Raise each AUTO_INCREMENT counter by %s, or by 1%% of the ids that its column has left if that is less. The ids that the old primary issued last are unknown."
        .formatted(String.format(Locale.ROOT, "%,d", IdGaps.WIDEST));
  }

  @Override
  public Optional<SourceMark> mark() {
    return Optional.empty();
  }

  @Override
  public void fence() {
    // The operator has confirmed that it is down.
  }

  @Override
  public void requireStill() {
    if (probe.whySilent(SECOND_LOOK).isEmpty()) {
      throw Failure.error(
          "The old primary %s has come back. Go on with it, or run the command again, which then"
              + " fences it and loses no commit.",
          probe.admin().address());
    }
  }

  @Override
  public String unfence() {
    return "";
  }

  @Override
  public Map<TableId, BigInteger> counters(Migration migration, AdminSession next)
      throws SQLException {
    return IdGaps.counters(next, migration.tables());
  }

  @Override
  public void close() {
    // It has no session.
  }
}
