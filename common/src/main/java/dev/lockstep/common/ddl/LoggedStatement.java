package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.DatabaseList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A statement as the binlog has it, with the session that ran it.
 *
 * @param text the bytes that the client sent, in its charset. Callers must not change them.
 * @param database the session's default database; empty if it had none
 * @param origin null until the statement is {@link #resolved}
 * @param accessedDatabases those that the binlog event lists. The stream does not carry them.
 */
@SuppressWarnings("ArrayRecordComponent") // equals compares the bytes.
public record LoggedStatement(
    byte[] text,
    String database,
    SessionSettings settings,
    @Nullable ServerContext origin,
    @JsonIgnore List<String> accessedDatabases) {
  @JsonCreator
  public LoggedStatement(
      @JsonProperty("text") byte[] text,
      @JsonProperty("database") String database,
      @JsonProperty("settings") SessionSettings settings,
      @JsonProperty("origin") @Nullable ServerContext origin) {
    this(text, database, settings, origin, List.of());
  }

  /**
   * This statement with its server's context, so that a sink can read it without asking the source.
   */
  public LoggedStatement resolved(ServerContext server) {
    return new LoggedStatement(text, database, settings, server, accessedDatabases);
  }

  /**
   * Whether the binlog event lists one of these databases as accessed, as through a trigger. The
   * server lists none where a foreign key refers to one of the statement's tables.
   */
  public boolean reaches(DatabaseList databases) {
    return accessedDatabases.stream().anyMatch(databases::includes);
  }

  /**
   * Whether the server names the databases in which the statement opened tables, so that {@link
   * #reaches} is sure.
   */
  public boolean namesItsDatabases() {
    return !accessedDatabases.isEmpty() && !accessedDatabases.contains("");
  }

  /** The text for a person to read. It may hold row values, so it is never logged. */
  public String displayText() {
    // UTF-8 is tried first: text in another charset is hardly ever valid UTF-8, and the server
    // labels the UTF-8 that it prints itself with the client's charset.
    return ClientCharset.UTF8MB4
        .decode(text)
        .or(() -> new ClientCharset(requireServerContext().clientCharset()).decode(text))
        .orElseGet(() -> new String(text, UTF_8));
  }

  ServerContext requireServerContext() {
    if (origin == null) {
      throw new Refusal(
          "A statement came without its source server's settings, so it cannot be read exactly."
              + " Check that only a Lockstep source writes to the topic.");
    }
    return origin;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LoggedStatement that
        && Arrays.equals(text, that.text)
        && database.equals(that.database)
        && settings.equals(that.settings)
        && Objects.equals(origin, that.origin);
  }

  @Override
  public int hashCode() {
    return Objects.hash(Arrays.hashCode(text), database, settings, origin);
  }

  /** Leaves the text out, since it can hold row values and passwords. */
  @Override
  public String toString() {
    return "statement of " + text.length + " bytes in database '" + database + "'";
  }
}
