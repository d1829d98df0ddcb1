package dev.lockstep.source.capture;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.position.Position;
import dev.lockstep.source.server.SourceServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The default collations of the databases that DDL creates or alters tables in. The binlog lacks
 * them, so the server is asked for the current one. If that has changed since the statement, the
 * schema record that follows shows the difference. One answer serves all statements that were
 * logged before it, so a backlog needs one for each database.
 */
final class DatabaseCollations {
  /**
   * @param collation null if the database is gone
   * @param logged all that the server had logged before it gave the answer
   */
  record Answer(@Nullable String collation, Position logged) {
    static Answer read(Connection connection, String database, Position like) throws SQLException {
      Position logged = new SourceServer(connection).head(like);
      return new Answer(new Catalog(connection).databaseCollation(database), logged);
    }
  }

  /** Asks the server, which is ahead of the binlog reader. */
  @FunctionalInterface
  interface Server {
    Answer ask(String database, Position like) throws InterruptedException;
  }

  private final Server server;
  private final Map<String, Answer> answers = new HashMap<>();

  DatabaseCollations(Server server) {
    this.server = server;
  }

  @Nullable String forStatement(String database, Position txn) throws InterruptedException {
    Answer answer = answers.get(database);
    if (answer == null || !answer.logged().contains(txn)) {
      answers.values().removeIf(old -> !old.logged().contains(txn));
      answer = server.ask(database, txn);
      answers.put(database, answer);
    }
    return answer.collation();
  }
}
