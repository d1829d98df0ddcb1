package dev.lockstep.common.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Sha256;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The names of one database's checks and foreign keys, which MySQL wants unique in the database and
 * at most 64 characters long. {@code table.rename} can break both rules, so such a constraint gets
 * an alias: the start of its name, a hash of the whole name, and a hash of its table's.
 */
public final class ConstraintNames {
  private static final int LONGEST = 64;
  private static final int HASH_DIGITS = 8;

  /** A check or a foreign key that a table has. */
  public record Held(TableId table, boolean check, String name) {}

  private final Map<TableId, List<String>> byTable = new HashMap<>();
  private final Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  public ConstraintNames(List<Held> held) {
    held.forEach(constraint -> take(constraint.table(), constraint.name()));
  }

  /** The definition with the names that its constraints have or get in this database. */
  public TableDefinition fit(TableDefinition wanted) {
    CreateTable table = CreateTableParser.parse(wanted);
    List<CheckClause> checks = new ArrayList<>(table.checks());
    checks.replaceAll(check -> check.named(claim(table.id(), check.name())));
    List<ForeignKeyClause> keys = new ArrayList<>(table.foreignKeys());
    keys.replaceAll(key -> key.named(claim(table.id(), key.name())));
    return table
        .with(table.columns(), table.indexes(), checks)
        .withKeys(table.indexes(), keys)
        .definitionWith(wanted.columns());
  }

  /** The name for a constraint of this table. One that the table has already keeps its name. */
  public String claim(TableId table, String name) {
    boolean free = name.length() <= LONGEST && !taken.contains(name);
    return find(table, name)
        .orElseGet(() -> take(table, free ? name : aliasStem(name) + hash(table.name())));
  }

  /** The name under which the table has this constraint, if it has it. */
  public Optional<String> find(TableId table, String name) {
    return byTable.getOrDefault(table, List.of()).stream()
        .filter(held -> standsFor(held, name))
        .map(held -> held.equalsIgnoreCase(name) ? name : held)
        .findFirst();
  }

  /** Whether {@code held} is this name or an alias of it. */
  public static boolean standsFor(String held, String name) {
    return held.equalsIgnoreCase(name) || held.startsWith(aliasStem(name));
  }

  private String take(TableId table, String name) {
    byTable.computeIfAbsent(table, none -> new ArrayList<>()).add(name);
    taken.add(name);
    return name;
  }

  private static String aliasStem(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    int kept = Math.min(lower.length(), LONGEST - 2 * HASH_DIGITS - 1);
    return lower.substring(0, kept) + "_" + hash(lower);
  }

  private static String hash(String name) {
    return Sha256.hex(name.getBytes(UTF_8)).substring(0, HASH_DIGITS);
  }
}
