package dev.lockstep.admin.fence;

import dev.lockstep.admin.Progress;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.AdminGrants;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Collection;

/**
 * Stops the application's writes to the server that it leaves. Each step can run twice, also in
 * another process. {@link Opening} lets the application in on the server that it comes to.
 */
public sealed interface Fence permits ReadOnlyFence, CommandFence {
  /**
   * Checks that the fence can hold, and changes nothing.
   *
   * @param grants is told what the admin's account needs
   * @param sinkUsers the user names of the sinks that are to write behind the fence, if any
   */
  Check check(AdminGrants grants, Collection<String> sinkUsers) throws SQLException;

  /**
   * Returns once no write can commit. It waits for running writes and table locks, for as long as
   * the session's {@code lock_wait_timeout} allows.
   *
   * @param sinkUsers as for {@link #loosenFor}, which they make ready; empty if no sink will write
   */
  void raise(Collection<String> sinkUsers) throws SQLException, IOException, InterruptedException;

  /** Fails if anything has been written since {@link #raise}, or could still be. */
  void requireHolds() throws SQLException, InterruptedException;

  /** Undoes {@link #raise}. */
  void lift() throws SQLException, IOException, InterruptedException;

  /** Makes the fence outlast a restart of the server. */
  void persist() throws SQLException;

  /** Ends what only this session holds back, once the application has been sent elsewhere. */
  void leave(Progress progress) throws SQLException, InterruptedException;

  /** Lets the sinks with these user names write, while the fence holds for everyone else. */
  void loosenFor(Collection<String> sinkUsers) throws SQLException;
}
