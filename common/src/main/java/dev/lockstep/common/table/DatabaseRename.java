package dev.lockstep.common.table;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;

/**
 * What the source's databases are called on a target.
 *
 * @param names the target's name by the source's; a database that is not listed keeps its name
 * @param target how the target spells names, those of tables too
 */
public record DatabaseRename(Map<String, String> names, NameCase target) {

  public DatabaseRename {
    names = Map.copyOf(names);
  }

  public DatabaseRename(Map<String, String> names) {
    this(names, NameCase.KEPT);
  }

  /** Reads entries such as {@code shop:shop_copy}. */
  public static DatabaseRename parse(List<String> pairs) {
    Map<String, String> targets = new HashMap<>();
    Map<String, String> sources = new HashMap<>();
    for (String pair : pairs) {
      if (pair.isBlank()) {
        continue;
      }
      String[] sides = pair.split(":", -1);
      if (sides.length != 2 || sides[0].isBlank() || sides[1].isBlank()) {
        throw new ConfigException(
            "'%s' is not a database rename. Write source:target, as in shop:shop_copy."
                .formatted(pair.strip()));
      }
      String source = sides[0].strip();
      String target = sides[1].strip();
      String otherTarget = targets.put(source, target);
      if (otherTarget != null && !otherTarget.equals(target)) {
        throw new ConfigException(
            "Database '%s' is renamed to both '%s' and '%s'. Keep one of them."
                .formatted(source, otherTarget, target));
      }
      String otherSource = sources.put(target, source);
      if (otherSource != null && !otherSource.equals(source)) {
        throw new ConfigException(
            "Databases '%s' and '%s' are both renamed to '%s'. Give each its own name."
                .formatted(otherSource, source, target));
      }
    }
    return new DatabaseRename(targets);
  }

  public String apply(String database) {
    return target.fold(names.getOrDefault(database, database));
  }

  public TableId apply(TableId table) {
    return new TableId(apply(table.database()), target.fold(table.name()));
  }
}
