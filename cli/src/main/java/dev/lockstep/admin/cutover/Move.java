package dev.lockstep.admin.cutover;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.fence.CommandFence;
import dev.lockstep.admin.fence.Fence;
import dev.lockstep.admin.fence.ReadOnlyFence;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.admin.objects.ObjectDiff;
import dev.lockstep.common.state.TableStatus;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** What the checks and steps of a cut-over work with, including an admin's session on each side. */
record Move(
    Cluster cluster,
    Migration migration,
    CutoverOptions options,
    AdminSession old,
    AdminSession next)
    implements AutoCloseable {
  private static final Duration UNFENCE_LIMIT = Duration.ofMinutes(1);

  static Move open(Cluster cluster, Migration migration, CutoverOptions options)
      throws SQLException {
    AdminSession old = openOld(migration);
    try {
      String lock = migration.sink().identity().privateName("new");
      return new Move(cluster, migration, options, old, migration.openTarget().holding(lock));
    } catch (SQLException | RuntimeException e) {
      old.close();
      throw e;
    }
  }

  static AdminSession openOld(Migration migration) throws SQLException {
    return migration.openSource().holding(migration.sink().identity().privateName("old"));
  }

  /**
   * The fence of a session on the old side. It is raised and lifted by the options' commands, if
   * {@code byCommand}.
   */
  static Fence fence(
      AdminSession old, Migration migration, CutoverOptions options, boolean byCommand) {
    if (!byCommand) {
      return new ReadOnlyFence(old);
    }
    return new CommandFence(
        old,
        Stream.concat(
                migration.tables().stream().map(TableStatus::source), migration.copied().stream())
            .toList(),
        () ->
            UserCommand.run(
                "--fence-command",
                requireNonNull(options.fenceCommand()),
                migration,
                options.maxPause()),
        () ->
            UserCommand.run(
                "--unfence-command",
                requireNonNull(options.unfenceCommand()),
                migration,
                UNFENCE_LIMIT));
  }

  Fence fence(boolean byCommand) {
    return fence(old, migration, options, byCommand);
  }

  /** The users that write to the old side on the way back. */
  List<String> sinkUsers() {
    return migration.sinks().stream().map(sink -> sink.endpoint().user()).distinct().toList();
  }

  ObjectDiff compareObjects() throws SQLException {
    return new ObjectDiff(migration, old, next);
  }

  /** Cuts both sessions, which frees their locks. Another thread may call it. */
  @Override
  public void close() {
    old.close();
    next.close();
  }
}
