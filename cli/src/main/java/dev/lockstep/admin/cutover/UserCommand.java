package dev.lockstep.admin.cutover;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.Words;
import dev.lockstep.admin.objects.Migration;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Runs a user's shell command. Its environment names both servers, and its output goes to standard
 * error.
 */
final class UserCommand {
  private UserCommand() {}

  static void run(String option, String command, Migration migration, Duration limit)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-c", "exec >&2\n" + command)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    Map<String, String> variables = builder.environment();
    variables.put("LOCKSTEP_OLD_HOST", migration.sourceAdmin().host());
    variables.put("LOCKSTEP_OLD_PORT", String.valueOf(migration.sourceAdmin().port()));
    variables.put("LOCKSTEP_NEW_HOST", migration.targetAdmin().host());
    variables.put("LOCKSTEP_NEW_PORT", String.valueOf(migration.targetAdmin().port()));
    Process process = builder.start();
    process.getOutputStream().close();
    try {
      if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new Failure(Kind.TIMEOUT, "%s did not end within %s.", option, Words.brief(limit));
      } else if (process.exitValue() != 0) {
        throw Failure.error("%s ended with exit code %d.", option, process.exitValue());
      }
    } finally {
      List<ProcessHandle> children = process.descendants().toList();
      process.destroyForcibly();
      children.forEach(ProcessHandle::destroyForcibly);
    }
  }
}
