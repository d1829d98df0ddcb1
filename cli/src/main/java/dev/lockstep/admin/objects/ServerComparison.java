package dev.lockstep.admin.objects;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.accounts.AccountChoices;
import dev.lockstep.admin.accounts.AccountDiff;
import dev.lockstep.admin.accounts.ServerSettings;
import dev.lockstep.admin.check.Check;
import dev.lockstep.admin.objects.ObjectDiff.Entry;
import dev.lockstep.admin.objects.ObjectReport.Line;
import dev.lockstep.admin.objects.ObjectReport.State;
import dev.lockstep.admin.objects.StoredObject.Kind;
import dev.lockstep.common.catalog.Catalog;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What {@code lockstep objects} does for one pair of servers. */
final class ServerComparison {
  private final Migration migration;
  private final AdminSession source;
  private final AdminSession target;
  private final AccountChoices choices;
  private final Set<String> problems = new LinkedHashSet<>();
  private final List<String> warnings = new ArrayList<>();
  private final List<StoredObject> created = new ArrayList<>();

  ServerComparison(
      Migration migration, AdminSession source, AdminSession target, AccountChoices choices) {
    this.migration = migration;
    this.source = source;
    this.target = target;
    this.choices = choices;
  }

  ObjectReport list() throws SQLException {
    require(new AdminGrants(source), new AdminGrants(target));
    ObjectDiff objects = new ObjectDiff(migration, source, target);
    tryOut(objects);
    return report(objects, Accounts.compare(migration, source, target, choices), State.OBSOLETE);
  }

  ObjectReport apply() throws SQLException {
    AdminGrants onSource = new AdminGrants(source);
    AdminGrants onTarget = new AdminGrants(target);
    onSource.global("REPLICATION CLIENT");
    KeptObjects.require(onTarget, target);
    require(onSource, onTarget);
    Origin origin = Origin.of(source.connection());
    ObjectDiff objects = new ObjectDiff(migration, source, target);
    List<StoredObject> due = objects.toCreate(Kind.FUNCTION, Kind.PROCEDURE, Kind.VIEW);
    objects.requireToApply(onTarget, due);
    require(onTarget);

    // Definers must exist before their objects, and objects before the grants on them.
    AccountDiff accounts = Accounts.compare(migration, source, target, choices);
    problems.addAll(accounts.apply());
    create(objects, due, tryOut(objects));
    problems.addAll(accounts.apply());
    new KeptObjects(target)
        .keep(
            migration, origin, objects.entries(Kind.values()).stream().map(Entry::wanted).toList());
    return report(objects, accounts, State.DROPPED);
  }

  private Trial tryOut(ObjectDiff objects) throws SQLException {
    // A target with a shape or renamed tables is no whole copy, and so gets no triggers or events.
    boolean whole =
        migration.sinks().stream()
            .allMatch(
                sink -> sink.shape().signature() == null && sink.list("table.rename").isEmpty());
    List<Entry> entries =
        objects.entries(Kind.values()).stream()
            .filter(entry -> whole || !entry.wanted().writesUnasked())
            .toList();
    Trial trial = new Trial(target, source, entries);
    AdminGrants grants = new AdminGrants(target);
    Trial.require(grants, entries);
    if (grants.problem().isPresent()) {
      warnings.add("The objects were not tried. " + grants.problem().get().getMessage());
    } else {
      Check check = trial.run(List.of(), migration.rename());
      add(check);
      if (!check.problems().isEmpty()) {
        warnOfOtherEngines();
      }
    }
    return trial;
  }

  private void warnOfOtherEngines() throws SQLException {
    Set<TableId> tables =
        new TreeSet<>(
            new Catalog(source.connection()).otherEngines(migration.databases()).keySet());
    if (!tables.isEmpty()) {
      warnings.add(
          "No sink replicates %s, which are not InnoDB's. Only lockstep cutover copies such tables, and it then moves the objects that name them."
              .formatted(tables));
    }
  }

  /** An object whose account could not be created is left, since it could not run. */
  private void create(ObjectDiff objects, List<StoredObject> due, Trial trial) throws SQLException {
    Set<String> lacking = source.objects().accounts();
    lacking.removeAll(target.objects().accounts());
    List<StoredObject> possible =
        due.stream()
            .filter(object -> !trial.refuses(object))
            .filter(object -> object.account() == null || !lacking.contains(object.account()))
            .toList();
    Map<StoredObject, String> failures = objects.apply(possible);
    problems.addAll(failures.values());
    possible.stream().filter(object -> !failures.containsKey(object)).forEach(created::add);
  }

  private ObjectReport report(ObjectDiff objects, AccountDiff accounts, State ofDropped)
      throws SQLException {
    problems.addAll(objects.problems());
    warnings.addAll(objects.warnings());
    add(accounts.check());
    Check settings =
        ServerSettings.compare(
            source.connection(), target.connection(), target.address(), choices.accepted());
    settings.problems().forEach(difference -> warnings.add(difference.getMessage()));
    warnings.addAll(settings.warnings());

    List<Line> lines = new ArrayList<>();
    for (Entry entry : objects.entries(Kind.values())) {
      if (created.contains(entry.wanted())) {
        lines.add(Line.of(entry.wanted(), State.CREATED));
      } else if (entry.differs()) {
        lines.add(
            Line.of(entry.wanted(), entry.onTarget() == null ? State.MISSING : State.DIFFERS));
      }
    }
    objects.dropped().forEach(object -> lines.add(Line.of(object, ofDropped)));
    objects.targetsOwn().forEach(object -> lines.add(Line.of(object, State.EXTRA)));
    return new ObjectReport(
        migration.sink().name(),
        lines,
        objects.accounts(),
        accounts.lines(),
        List.copyOf(problems),
        warnings);
  }

  private void add(Check check) {
    check.problems().forEach(problem -> problems.add(problem.getMessage()));
    warnings.addAll(check.warnings());
  }

  private static void require(AdminGrants... servers) {
    List<Failure> problems =
        Stream.of(servers).flatMap(grants -> grants.problem().stream()).toList();
    if (!problems.isEmpty()) {
      throw Failure.error("%s", Failure.messages(problems));
    }
  }
}
