package dev.lockstep.cli.sync;

import dev.lockstep.admin.sync.Setup;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A task's message gives its advice in Connect's terms. This adds how to follow it with {@code
 * sync}, whose user has no access to the REST API.
 */
final class SyncAdvice {
  private static final Pattern FAILED = Pattern.compile("([\\w.-]+)'? has failed: ");
  private static final Pattern NEEDS_REST =
      Pattern.compile(
          " For that, stop the connector, send this request[^\\n"
              + "]*\\n"
              + "PATCH [^\\n"
              + "]*| Delete the connector\\.");
  private static final Pattern RESET =
      Pattern.compile("(?i)(reset|move) (the|its) [\\w' ]*offset|PATCH /connectors/");

  private SyncAdvice() {}

  static String added(String message) {
    Matcher failed = FAILED.matcher(message);
    if (!failed.find()) {
      return message;
    }
    String name = failed.group(1);
    StringBuilder text = new StringBuilder(NEEDS_REST.matcher(message).replaceAll("").strip());
    text.append("\nTo restart the task, end sync and run the same command again.");
    if (!Setup.manages(name)) {
      // The options do not reach a connector that sync has not created.
      return text.toString();
    }
    text.append(" To set a key, add --set %s/KEY=VALUE.".formatted(name));
    if (message.contains("existing.tables=adopt")) {
      text.append(" To adopt the tables, add --adopt");
      text.append(message.contains("--forget") ? " --reset %s.".formatted(name) : ".");
    }
    if (RESET.matcher(message).find()) {
      String action =
          name.contains("source") ? "reset its offsets" : "move its offset to the topic's end";
      text.append(" To %s, add --reset %s.".formatted(action, name));
    }
    return text.toString();
  }
}
