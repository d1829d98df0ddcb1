package dev.lockstep.admin.objects;

import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.mysql.Failures;
import dev.lockstep.common.mysql.Grants;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The source's stored objects beside the target's. Triggers of tables that the sink does not take
 * are left out.
 */
public final class ObjectDiff {
  private static final int UNSAFE_FUNCTION = 1418;
  private static final List<String> DEFINERS_PRIVILEGES =
      List.of(
          "SELECT",
          "INSERT",
          "UPDATE",
          "DELETE",
          "EXECUTE",
          "TRIGGER",
          "EVENT",
          "CREATE TEMPORARY TABLES");

  /** One object of the source. {@code wanted} is its definition with the target's names. */
  public record Entry(StoredObject onSource, StoredObject wanted, @Nullable StoredObject onTarget) {
    public boolean differs() {
      return onTarget == null || !wanted.isDefinedAs(onTarget);
    }

    public StoredObject.Kind kind() {
      return wanted.kind();
    }
  }

  private final Migration migration;
  private final ServerObjects source;
  private final ServerObjects target;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<String, StoredObject> targetOnly;
  private final List<StoredObject> excluded = new ArrayList<>();

  public ObjectDiff(Migration migration, AdminSession sourceAdmin, AdminSession targetAdmin)
      throws SQLException {
    this.migration = migration;
    this.source = sourceAdmin.objects();
    this.target = targetAdmin.objects();
    targetOnly = readTarget();
    Catalog catalog = new Catalog(source.connection());
    List<StoredObject> all = new ArrayList<>();
    for (String database : migration.databases()) {
      all.addAll(source.read(database));
    }
    Set<String> names =
        Stream.concat(
                catalog.tables(migration.databases()).stream(), all.stream().map(StoredObject::id))
            .map(ObjectDiff::folded)
            .collect(Collectors.toSet());
    Set<TableId> replicated =
        migration.tables().stream().map(TableStatus::source).collect(Collectors.toSet());
    for (StoredObject object : all) {
      String database = object.id().database();
      if (object.kind() == StoredObject.Kind.TRIGGER
          && !replicated.contains(catalog.nameCase().fold(new TableId(database, object.table())))) {
        continue;
      } else if (migration.excludes(object.id())) {
        excluded.add(object);
        continue;
      }
      TableId id =
          object.kind() == StoredObject.Kind.VIEW
              ? migration.rename().apply(object.id())
              : new TableId(migration.rename().apply(database), object.id().name());
      StoredObject wanted =
          object.as(
              id,
              migration.rename().target().fold(object.table()),
              object
                  .text()
                  .renamed(
                      migration.rename().databases(),
                      catalog.nameCase(),
                      name -> names.contains(folded(name))));
      entries.add(new Entry(object, wanted, targetOnly.remove(key(wanted))));
    }
    entries.sort(Comparator.comparing(Entry::kind));
  }

  private Map<String, StoredObject> readTarget() throws SQLException {
    Map<String, StoredObject> objects = new TreeMap<>();
    for (String database : migration.targetDatabases()) {
      target.read(database).forEach(object -> objects.put(key(object), object));
    }
    return objects;
  }

  private static String key(StoredObject object) {
    return object.kind() + " " + object.id();
  }

  private static String folded(TableId name) {
    return name.toString().toLowerCase(Locale.ROOT);
  }

  public List<Entry> entries(StoredObject.Kind... kinds) {
    return entries.stream().filter(entry -> List.of(kinds).contains(entry.kind())).toList();
  }

  /** The objects of these kinds that the target lacks, or defines differently. */
  public List<StoredObject> toCreate(StoredObject.Kind... kinds) {
    return entries(kinds).stream().filter(Entry::differs).map(Entry::wanted).toList();
  }

  /** The events that the source's scheduler runs. */
  public List<Entry> enabledEvents() {
    return entries.stream().filter(entry -> entry.onSource().enabled()).toList();
  }

  /** The source's objects that the user has left out. */
  public List<StoredObject> excluded() {
    return excluded;
  }

  List<StoredObject> targetOnly() {
    return List.copyOf(targetOnly.values());
  }

  /** The accounts that the objects run as. */
  Set<String> accounts() {
    return entries.stream()
        .flatMap(entry -> Stream.ofNullable(entry.wanted().account()))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /**
   * A message for each of the {@link #accounts} that the target lacks, or that may do less in a
   * database there than on the source.
   */
  public List<String> accountProblems() throws SQLException {
    Set<String> present = target.accounts();
    Set<String> onSource = source.accounts();
    List<String> problems = new ArrayList<>(missingAccounts(present));
    for (String account :
        accounts().stream().filter(present::contains).filter(onSource::contains).toList()) {
      Grants had = Grants.of(source.connection(), account);
      Grants has = Grants.of(target.connection(), account);
      for (String database : migration.databases()) {
        String there = migration.rename().apply(database);
        List<String> needed =
            DEFINERS_PRIVILEGES.stream().filter(privilege -> had.has(privilege, database)).toList();
        if (!needed.stream().allMatch(privilege -> has.has(privilege, there))) {
          problems.add(
              "Account %s has fewer privileges on the target than on the source. Run this on %s: %s"
                  .formatted(
                      account, migration.targetAdmin().address(), has.statement(needed, there)));
        }
      }
    }
    return problems;
  }

  private List<String> missingAccounts(Set<String> present) {
    Map<String, String> messages = new TreeMap<>();
    for (Entry entry : entries) {
      String account = entry.wanted().account();
      if (account != null && !present.contains(account)) {
        messages.putIfAbsent(
            account,
            "The target lacks account %1$s, which %2$s runs as. Create it there with its grants; on the source, SHOW CREATE USER %1$s and SHOW GRANTS FOR %1$s print them."
                .formatted(account, entry.wanted()));
      }
    }
    return List.copyOf(messages.values());
  }

  /** A message for each string in a definition that seems to name a renamed database. */
  public List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    for (String database : migration.rename().databases().keySet()) {
      for (Entry entry : entries) {
        if (entry.onSource().text().quotes(database)) {
          warnings.add(
              "A string in %s names database %s, and is not renamed. If it is a statement for PREPARE, correct it on the target, and give --exclude %s."
                  .formatted(
                      entry.wanted(), Names.quote(database), entry.onSource().id().dotted()));
        }
      }
    }
    return warnings;
  }

  /**
   * Creates the objects, and returns a message for each that it could not. A view that needs
   * another is tried again after it.
   */
  public List<String> create(List<StoredObject> objects, Consumer<StoredObject> created)
      throws SQLException {
    Map<StoredObject, String> failures = new LinkedHashMap<>();
    List<StoredObject> left = objects;
    for (int before = Integer.MAX_VALUE;
        !left.isEmpty() && left.size() < before;
        left = List.copyOf(failures.keySet())) {
      before = left.size();
      failures.clear();
      for (StoredObject object : left) {
        try {
          target.create(object);
          created.accept(object);
        } catch (SQLException e) {
          if (Failures.isTransient(e)) {
            throw e;
          }
          failures.put(
              object,
              e.getErrorCode() == UNSAFE_FUNCTION
                  ? "it declares neither DETERMINISTIC, NO SQL nor READS SQL DATA. Run this on the"
                      + " target: SET GLOBAL log_bin_trust_function_creators = ON;"
                  : Failures.describe(e) + ".");
        }
      }
    }
    Map<String, StoredObject> now = readTarget();
    for (StoredObject object : objects) {
      StoredObject found = now.get(key(object));
      // An event whose time has passed is dropped as soon as it is created.
      if (found == null ? object.kind() != StoredObject.Kind.EVENT : !object.isDefinedAs(found)) {
        failures.putIfAbsent(object, "the target prints another definition than it was given.");
      }
    }
    return failures.entrySet().stream()
        .map(
            failure ->
                "Could not create %s: %s To leave it out, give --exclude %s."
                    .formatted(failure.getKey(), failure.getValue(), failure.getKey().id().name()))
        .toList();
  }
}
