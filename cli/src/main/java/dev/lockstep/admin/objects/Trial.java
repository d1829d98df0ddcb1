package dev.lockstep.admin.objects;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.ObjectDiff.Entry;
import dev.lockstep.admin.objects.StoredObject.Kind;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tries stored objects on a target without running them or changing its databases. Each object that
 * the target lacks is created in a {@link Scratch} database, and then the names in every body are
 * resolved.
 */
public final class Trial {
  private final AdminSession target;
  private final @Nullable AdminSession source;
  private final List<Entry> entries;
  private final Check check = new Check("The stored objects work on the new side");
  private final Set<StoredObject> refused = new HashSet<>();
  private final Map<String, Entry> missingViews = new HashMap<>();

  Trial(AdminSession target, @Nullable AdminSession source, List<Entry> entries) {
    this.target = target;
    this.source = source;
    this.entries = entries;
  }

  /**
   * Tries kept triggers and events. One that cannot be created is a problem. An unknown name is a
   * warning, since the old primary cannot say whether it had that name.
   */
  public static Check ofKept(AdminSession target, List<StoredObject> objects) throws SQLException {
    List<Entry> entries = objects.stream().map(each -> new Entry(each, each, null)).toList();
    return new Trial(target, null, entries).run(Map.of());
  }

  /** Adds the privileges that the trial of these objects takes on the target. */
  static void require(AdminGrants grants, List<Entry> entries) throws SQLException {
    List<StoredObject> due = entries.stream().filter(Entry::differs).map(Entry::wanted).toList();
    if (!entries.isEmpty()) {
      grants.global("CREATE", "DROP", "INSERT", "UPDATE", "DELETE", "EXECUTE");
    }
    for (StoredObject object : due) {
      switch (object.kind()) {
        case VIEW -> grants.global("CREATE VIEW");
        case FUNCTION, PROCEDURE -> grants.global("CREATE ROUTINE", "ALTER ROUTINE");
        case EVENT, TRIGGER -> grants.global(object.kind().name());
      }
    }
    grants.toCreate(due);
  }

  /**
   * Returns what the trial has found, or else the privileges that it lacks.
   *
   * @param coming the source's name of each table that the target is yet to get, by the target's
   */
  private Check run(Map<TableId, TableId> coming) throws SQLException {
    AdminGrants grants = new AdminGrants(target);
    require(grants, entries);
    grants.problem().ifPresent(check::refuse);
    if (entries.isEmpty() || !check.problems().isEmpty()) {
      return check;
    }
    try (Scratch scratch = new Scratch(target)) {
      addTables(scratch, coming);
      addObjects(scratch);
      Set<String> created =
          entries.stream()
              .filter(entry -> !refused.contains(entry.wanted()))
              .flatMap(entry -> entry.wanted().program().createdTables().stream())
              .collect(Collectors.toSet());
      NameCheck names = new NameCheck(target, source, scratch, created);
      for (Entry entry : entries) {
        if (!refused.contains(entry.wanted())) {
          names.of(entry).ifPresent(finding -> report(entry, finding, scratch));
        }
      }
    }
    return check;
  }

  Check run(Migration migration) throws SQLException {
    Map<TableId, TableId> coming = new HashMap<>();
    migration.copied().forEach(table -> coming.put(migration.rename().apply(table), table));
    return run(coming);
  }

  /** Whether a problem of the check names this object. */
  boolean refuses(StoredObject wanted) {
    return refused.contains(wanted);
  }

  private void addTables(Scratch scratch, Map<TableId, TableId> coming) throws SQLException {
    for (Map.Entry<TableId, TableId> table : coming.entrySet()) {
      TableDefinition definition =
          source == null
              ? null
              : new Catalog(source.connection()).printedDefinition(table.getValue());
      if (definition != null) {
        scratch.addTable(table.getKey(), definition.create());
      }
    }
  }

  private void addObjects(Scratch scratch) throws SQLException {
    List<Entry> due = entries.stream().filter(Entry::differs).toList();
    for (Entry entry : due) {
      if (entry.kind() == Kind.VIEW) {
        missingViews.put(scratch.key(Reference.Kind.TABLE, entry.wanted().id()), entry);
        continue;
      }
      try {
        scratch.addProgram(entry.wanted());
      } catch (SQLException e) {
        cannotCreate(entry, Rejection.of(e), scratch);
      }
    }
    for (Entry entry : due) {
      if (entry.kind() == Kind.VIEW) {
        addView(scratch, entry.wanted().id());
      }
    }
  }

  /** Adds the view if it is still missing, after the views that it uses. */
  private void addView(Scratch scratch, TableId id) throws SQLException {
    Entry entry = missingViews.remove(scratch.key(Reference.Kind.TABLE, id));
    if (entry == null) {
      return;
    }
    StoredObject view = entry.wanted();
    Program program = view.program();
    Program.Piece query = program.pieces().get(0);
    for (Reference used : Reference.in(query.tokens())) {
      if (used.kind() == Reference.Kind.TABLE) {
        addView(scratch, used.id(query.tokens(), view.id().database()));
      }
    }
    try {
      scratch.addView(view, new Probe(view, program, query, scratch).whole());
    } catch (SQLException e) {
      cannotCreate(entry, Rejection.of(e), scratch);
    }
  }

  private void cannotCreate(Entry entry, Rejection rejection, Scratch scratch) throws SQLException {
    boolean broken =
        entry.kind() == Kind.VIEW && source != null && isBroken(source, entry.onSource());
    refuse(
        entry,
        broken
            ? "is broken on the source, so the target cannot create it"
            : "cannot be created on the target",
        scratch.withRealNames(rejection.explained()));
  }

  private static boolean isBroken(AdminSession server, StoredObject view) throws SQLException {
    try (Resolver resolver = new Resolver(server, view.id().database(), view)) {
      Optional<Rejection> rejection = resolver.rejection("SELECT 1 FROM " + view.id());
      return rejection.filter(Rejection::isUnknownName).isPresent();
    }
  }

  private void report(Entry entry, NameCheck.Finding finding, Scratch scratch) {
    Rejection rejection = finding.rejection();
    String reason = scratch.withRealNames(rejection.explained());
    // A table that neither server has may be a temporary one of the application's.
    boolean failsWrites = entry.kind() == Kind.TRIGGER && !rejection.isUnknownTable();
    if (source == null) {
      check.warn("The %s may fail on the target. %s", entry.wanted(), reason);
    } else if (finding.scope() != NameCheck.Scope.BOTH_SERVERS) {
      refuse(entry, "would fail on the target", reason);
    } else if (failsWrites) {
      refuse(entry, "would fail on the target, as it does on the source", reason);
    } else {
      check.warn("The %s names something that neither server has. %s", entry.onSource(), reason);
    }
  }

  private void refuse(Entry entry, String verdict, String reason) {
    refused.add(entry.wanted());
    check.refuse(
        "The %s %s. %s %s, or leave it out with --exclude %s.",
        entry.onSource(),
        verdict,
        reason,
        source == null ? "Give the target what it lacks" : "Correct that",
        entry.onSource().id().dotted());
  }
}
