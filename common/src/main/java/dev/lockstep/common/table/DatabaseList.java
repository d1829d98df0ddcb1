package dev.lockstep.common.table;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The databases that a source captures.
 *
 * @param names exact names, even if one has a {@code *}
 * @param wildcards patterns in which {@code *} stands for any text, and all else for itself
 * @param stateDatabases the databases that the wildcards pass over, since sinks keep state in them
 */
public record DatabaseList(
    List<String> names, List<String> wildcards, List<String> stateDatabases) {
  /** Begins the name of a database in which a command tries stored objects, and which it drops. */
  public static final String SCRATCH_PREFIX = "_lockstep_trial_";

  private static final Set<String> MYSQL_OWN =
      Set.of(
          "information_schema",
          "mysql",
          "performance_schema",
          "sys",
          "ndbinfo",
          "mysql_innodb_cluster_metadata",
          "mysql_innodb_cluster_metadata_bkp",
          "mysql_innodb_cluster_metadata_previous");

  /** Takes each entry of {@code database.include.list} that has a {@code *} for a wildcard. */
  public static DatabaseList of(List<String> entries) {
    return new DatabaseList(
        entries.stream().filter(entry -> !entry.contains("*")).toList(),
        entries.stream().filter(entry -> entry.contains("*")).toList(),
        List.of());
  }

  public static DatabaseList named(List<String> names) {
    return new DatabaseList(names, List.of(), List.of());
  }

  /** Whether the database is no application's: MySQL's own, or a command's scratch database. */
  public static boolean isMySqlOwn(String database) {
    return MYSQL_OWN.contains(database) || database.startsWith(SCRATCH_PREFIX);
  }

  public boolean includes(String database) {
    return names.contains(database)
        || (isWildcardMatch(database) && !stateDatabases.contains(database));
  }

  /** Whether only a wildcard takes the database, or would if it were no state database. */
  public boolean isWildcardMatch(String database) {
    return !wildcards.isEmpty()
        && !database.isEmpty()
        && !isMySqlOwn(database)
        && !names.contains(database)
        && wildcards.stream().anyMatch(wildcard -> matches(wildcard, database));
  }

  /** Each piece between two stars is best matched as early as it can be, so nothing backtracks. */
  private static boolean matches(String wildcard, String name) {
    String[] pieces = wildcard.split("\\*", -1);
    if (!name.startsWith(pieces[0])) {
      return false;
    }
    int end = pieces[0].length();
    for (int i = 1; i < pieces.length - 1; i++) {
      int at = name.indexOf(pieces[i], end);
      if (at < 0) {
        return false;
      }
      end = at + pieces[i].length();
    }
    return name.substring(end).endsWith(pieces[pieces.length - 1]);
  }

  /** This list with those of the given state databases that its wildcards would take. */
  public DatabaseList passingOver(Stream<String> state) {
    return new DatabaseList(
        names, wildcards, state.filter(this::isWildcardMatch).distinct().sorted().toList());
  }

  @JsonIgnore
  public boolean isEmpty() {
    return names.isEmpty() && wildcards.isEmpty();
  }

  /** The names and the wildcards. */
  public List<String> entries() {
    return Stream.concat(names.stream(), wildcards.stream()).toList();
  }

  @Override
  public String toString() {
    return entries() + (stateDatabases.isEmpty() ? "" : " but " + stateDatabases);
  }
}
