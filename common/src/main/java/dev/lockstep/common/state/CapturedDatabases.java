package dev.lockstep.common.state;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.table.DatabaseList;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out what {@code database.include.list} means on a server. */
public final class CapturedDatabases {
  private CapturedDatabases() {}

  /**
   * Settles which entries are wildcards, and which state databases they pass over. A database can
   * have a {@code *} in its name, so an entry that is such a name stands for that database alone.
   *
   * @param before the list that the stream has had so far, if any. Its entries keep their meaning,
   *     and its state databases stay, since the backlog may have rows of one that is gone.
   */
  public static DatabaseList resolve(
      Connection connection, DatabaseList typed, @Nullable DatabaseList before)
      throws SQLException {
    if (typed.wildcards().isEmpty()) {
      return typed;
    }
    DatabaseList known = before == null ? DatabaseList.named(List.of()) : before;
    Catalog catalog = new Catalog(connection);
    List<String> existing = catalog.databases();
    List<String> names = new ArrayList<>(typed.names());
    List<String> wildcards = new ArrayList<>();
    for (String entry : typed.wildcards()) {
      boolean isName =
          known.names().contains(entry)
              || (existing.contains(entry) && !known.wildcards().contains(entry));
      (isName ? names : wildcards).add(entry);
    }

    return new DatabaseList(names, wildcards, List.of())
        .passingOver(
            Stream.concat(
                known.stateDatabases().stream(), new StateDatabases(connection).names().stream()));
  }
}
