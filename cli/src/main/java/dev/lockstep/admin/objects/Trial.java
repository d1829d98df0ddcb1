package dev.lockstep.admin.objects;

import static java.util.Objects.requireNonNull;

import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.ObjectDiff.Entry;
import dev.lockstep.admin.objects.StoredObject.Kind;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.table.RenameRules;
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
    return new Trial(target, null, entries).run(List.of(), RenameRules.NONE);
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
   * @param coming the source's tables that the target is yet to get
   */
  Check run(List<TableId> coming, RenameRules rename) throws SQLException {
    AdminGrants grants = new AdminGrants(target);
    require(grants, entries);
    grants.problem().ifPresent(check::refuse);
    if (entries.isEmpty() || !check.problems().isEmpty()) {
      return check;
    }
    try (Scratch scratch = new Scratch(target)) {
      for (TableId table : coming) {
        addTable(scratch, table, rename.apply(table));
      }
      addObjects(scratch);
      Set<String> created =
          entries.stream()
              .filter(entry -> !refused.contains(entry.wanted()))
              .flatMap(entry -> entry.wanted().program().createdTables().stream())
              .collect(Collectors.toSet());
      NameCheck names = new NameCheck(target, source, scratch, created);
      for (Entry entry : entries) {
        if (!refused.contains(entry.wanted())) {
          report(entry, names.of(entry), scratch);
        }
      }
    }
    return check;
  }

  /** Whether a problem of the check names this object. */
  boolean refuses(StoredObject wanted) {
    return refused.contains(wanted);
  }

  private void addTable(Scratch scratch, TableId table, TableId onTarget) throws SQLException {
    TableDefinition definition =
        new Catalog(requireNonNull(source).connection()).printedDefinition(table);
    if (definition != null) {
      scratch.addTable(onTarget, definition.create());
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

  /** Reports the gravest of an object's findings. */
  private void report(Entry entry, List<NameCheck.Finding> findings, Scratch scratch) {
    if (findings.isEmpty()) {
      return;
    }
    Optional<NameCheck.Finding> fatal =
        findings.stream().filter(finding -> isFatal(entry, finding)).findFirst();
    NameCheck.Finding finding = fatal.orElse(findings.get(0));
    String reason = scratch.withRealNames(finding.rejection().explained());
    if (source == null) {
      check.warn("The %s may fail on the target. %s", entry.wanted(), reason);
    } else if (fatal.isEmpty()) {
      check.warn("The %s names something that neither server has. %s", entry.onSource(), reason);
    } else {
      String also = finding.onSourceToo() ? ", as it does on the source" : "";
      refuse(entry, "would fail on the target" + also, reason);
    }
  }

  /**
   * A fault that the source has too stops a move only in a trigger, where it fails writes. Even
   * there, a table that neither server has may be a temporary one of the application's.
   */
  private static boolean isFatal(Entry entry, NameCheck.Finding finding) {
    return !finding.onSourceToo()
        || (entry.kind() == Kind.TRIGGER && !finding.rejection().isUnknownTable());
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
