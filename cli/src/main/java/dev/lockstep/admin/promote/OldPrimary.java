package dev.lockstep.admin.promote;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.cutover.Completion;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.state.SourceMark;
import dev.lockstep.common.table.TableId;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** The server that a promotion replaces, as it was found when the command began. */
sealed interface OldPrimary extends Completion.OldSideSteps, AutoCloseable
    permits AnsweringPrimary, SilentPrimary {
  /** MySQL greets a client at once, however busy its queries keep it. */
  Duration GREETING_LIMIT = Duration.ofSeconds(2);

  /** An admin's session, if the server answers. */
  Optional<AdminSession> session();

  /** Whether the server can be fenced, or else can be believed to be down. */
  Check check(Drain drain) throws SQLException, InterruptedException;

  /** The plan's first step. */
  String step();

  /** The plan's step for {@link #counters}. */
  String countersStep();

  /** All that the server has committed, if it answers. */
  Optional<SourceMark> mark() throws SQLException;

  /** Stops the server's writes, if it can. */
  void fence() throws SQLException;

  /** Fails if the server may have taken a write since {@link #fence}. */
  void requireStill() throws SQLException;

  /** Undoes {@link #fence}. Returns what has become of the server, to be added to a message. */
  String unfence() throws SQLException;

  /** The next id that each table may issue without repeating one, by the source's names. */
  Map<TableId, BigInteger> counters(Migration migration, AdminSession next) throws SQLException;

  @Override
  void close();

  /** {@code uuid} identifies the server whose transactions the sinks have applied. */
  static OldPrimary find(Migration migration, String uuid) throws SQLException {
    PrimaryProbe probe = new PrimaryProbe(migration.sourceAdmin(), uuid);
    Optional<String> why = probe.whySilent(GREETING_LIMIT);
    return why.isPresent() ? new SilentPrimary(probe, why.get()) : new AnsweringPrimary(migration);
  }
}
