package dev.lockstep.admin.objects;

import dev.lockstep.admin.objects.StoredObject.Kind;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The source's stored objects beside the target's. Triggers of tables that do not move are left
 * out.
 */
public final class ObjectDiff {
  /** One object of the source. {@code wanted} is its definition with the target's names. */
  public record Entry(StoredObject onSource, StoredObject wanted, @Nullable StoredObject onTarget) {
    public boolean differs() {
      return onTarget == null || !wanted.isDefinedAs(onTarget);
    }

    public Kind kind() {
      return wanted.kind();
    }
  }

  private final Migration migration;
  private final AdminSession source;
  private final AdminSession target;
  private final List<Entry> entries = new ArrayList<>();
  private final List<StoredObject> excluded = new ArrayList<>();
  private final List<StoredObject> dropped = new ArrayList<>();
  private final List<StoredObject> targetsOwn = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();

  public ObjectDiff(Migration migration, AdminSession source, AdminSession target)
      throws SQLException {
    this.migration = migration;
    this.source = source;
    this.target = target;
    NameCase names = new Catalog(source.connection()).nameCase();
    Set<TableId> moving =
        Stream.concat(
                migration.tables().stream().map(TableStatus::source), migration.copied().stream())
            .collect(Collectors.toSet());
    Map<String, StoredObject> onTarget = new TreeMap<>();
    for (String database : migration.targetDatabases()) {
      target.objects().read(database).forEach(object -> onTarget.put(key(object), object));
    }
    for (String database : migration.databases()) {
      for (StoredObject object : source.objects().read(database, this::unreadable)) {
        boolean moves =
            object.kind() != Kind.TRIGGER
                || moving.contains(names.fold(new TableId(database, object.table())));
        if (moves && migration.excludes(object.id())) {
          excluded.add(object);
        } else if (moves) {
          StoredObject wanted = onTarget(object, names);
          entries.add(new Entry(object, wanted, onTarget.remove(key(wanted))));
        }
      }
    }
    for (String database : migration.databases()) {
      sortOut(database, List.copyOf(onTarget.values()));
    }
    entries.sort(Comparator.comparing(Entry::kind));
    warnOfStrings();
  }

  private static String key(StoredObject object) {
    return object.kind() + " " + object.id();
  }

  private void unreadable(TableId view, Rejection why) {
    if (!migration.excludes(view)) {
      problems.add(
          "The view %1$s is broken on the source, which cannot print it. %2$s Correct that, or leave it out with --exclude %1$s."
              .formatted(view.dotted(), why.explained()));
    }
  }

  private StoredObject onTarget(StoredObject object, NameCase names) {
    RenameRules rename = migration.rename();
    return object.as(
        object.kind() == Kind.VIEW
            ? rename.apply(object.id())
            : new TableId(rename.apply(object.id().database()), object.id().name()),
        rename.target().fold(object.table()),
        object.text().renamed(rename.databases(), names));
  }

  /** The kept copy tells the objects that the source once had from the target's own. */
  private void sortOut(String database, List<StoredObject> onlyOnTarget) throws SQLException {
    String there = migration.rename().apply(database);
    KeptCopy kept = new KeptObjects(target).copy(there).orElse(null);
    // A view that the source cannot print is still there, so nothing counts as dropped then.
    List<StoredObject> formerly =
        kept != null && problems.isEmpty() && kept.isFrom(source.value("@@server_uuid"))
            ? kept.objects()
            : List.of();
    for (StoredObject object : onlyOnTarget) {
      if (object.id().database().equals(there)
          && !migration.excludes(new TableId(database, object.id().name()))) {
        boolean dormant = object.kind() != Kind.TRIGGER && !object.enabled();
        (dormant && object.isAmong(formerly) ? dropped : targetsOwn).add(object);
      }
    }
    if (kept != null && kept.isOwn()) {
      kept.objects().forEach(this::warnIfLost);
    }
  }

  private void warnIfLost(StoredObject kept) {
    if (kept.kind() == Kind.TRIGGER
        && !kept.isAmong(entries.stream().map(Entry::wanted).toList())) {
      warnings.add(
          "As a primary, the target had a %s that the source lacks or defines otherwise. --apply replaces the last copy of it: %s"
              .formatted(kept, kept.text().readable()));
    }
  }

  private void warnOfStrings() {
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
  }

  public List<Entry> entries(Kind... kinds) {
    return entries.stream().filter(entry -> List.of(kinds).contains(entry.kind())).toList();
  }

  /** The objects of these kinds that the target lacks, or defines differently. */
  public List<StoredObject> toCreate(Kind... kinds) {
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

  /** The target's objects that the source has dropped, and that nobody has changed since. */
  public List<StoredObject> dropped() {
    return dropped;
  }

  List<StoredObject> targetsOwn() {
    return targetsOwn;
  }

  /** The accounts that the objects run as. */
  Set<String> accounts() {
    return entries.stream()
        .flatMap(entry -> Stream.ofNullable(entry.wanted().account()))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  List<String> problems() {
    return problems;
  }

  List<String> warnings() {
    return warnings;
  }

  Migration migration() {
    return migration;
  }

  AdminSession source() {
    return source;
  }

  AdminSession target() {
    return target;
  }

  /** Adds the privileges that the trial and the changes of the objects take on the target. */
  public void require(AdminGrants onTarget) throws SQLException {
    Trial.require(onTarget, entries);
    requireToApply(onTarget, toCreate(Kind.values()));
  }

  void requireToApply(AdminGrants onTarget, List<StoredObject> due) throws SQLException {
    onTarget.toCreate(due);
    for (StoredObject object : dropped) {
      onTarget.onDatabases(object.isRoutine() ? "ALTER ROUTINE" : "DROP");
    }
    onTarget.toNameDefiners(dropped);
    Set<String> nowhere = due.stream().map(StoredObject::definer).collect(Collectors.toSet());
    nowhere.removeAll(source.objects().accounts());
    nowhere.removeAll(target.objects().accounts());
    if (!nowhere.isEmpty() && target.is("0 /*!80200 + 1 */") && !onTarget.has("SUPER")) {
      onTarget.global("ALLOW_NONEXISTENT_DEFINER");
    }
  }

  /**
   * Drops what the source has dropped, and creates the views, routines and disabled events. The
   * triggers must wait, since they would fire on a sink's rows. Returns a message for each failure.
   */
  public List<String> prepare() throws SQLException {
    return List.copyOf(
        apply(toCreate(Kind.FUNCTION, Kind.PROCEDURE, Kind.VIEW, Kind.EVENT)).values());
  }

  Map<StoredObject, String> apply(List<StoredObject> toCreate) throws SQLException {
    for (StoredObject object : dropped) {
      target.objects().drop(object);
    }
    return ObjectUpdate.create(target, toCreate);
  }
}
