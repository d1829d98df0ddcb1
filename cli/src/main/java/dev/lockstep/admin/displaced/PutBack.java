package dev.lockstep.admin.displaced;

import dev.lockstep.admin.Progress;
import dev.lockstep.admin.Words;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.state.Displacement;
import dev.lockstep.common.state.Displacement.Action;
import dev.lockstep.common.state.Displacement.Cause;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Writes the script that puts saved rows back, in one transaction and under the source's names.
 * Foreign keys are not checked by the server, since a cascade would reach rows that are newer. The
 * script checks them itself.
 */
final class PutBack {
  private final Script out;
  private final Displaced.Options options;
  private final Progress progress;
  private final List<TableNow> parentsFirst = new ArrayList<>();

  PutBack(Script out, Displaced.Options options, Progress progress) {
    this.out = out;
    this.options = options;
    this.progress = progress;
  }

  void write(List<SavedTable> saved) throws SQLException {
    List<TableNow> tables = new ArrayList<>();
    for (SavedTable table : saved) {
      take(table).ifPresent(tables::add);
    }
    while (!tables.isEmpty()) {
      placeAfterParents(tables.get(0), tables);
    }
    out.comment("Puts saved rows back, all in one transaction. A second run repeats nothing.");
    out.append(Endpoint.SESSION.strip().replaceAll("\\s+", " ")).end();
    if (!options.runTriggers()) {
      parentsFirst.forEach(this::stopAtTriggers);
    }
    out.append("SET foreign_key_checks = OFF").end();
    out.append("START TRANSACTION").end();
    for (TableNow table : parentsFirst) {
      if (!options.overwrite() && !table.children().isEmpty()) {
        each(table, PutBack::isLostInsert, RowStatements::noteStranger);
      }
    }
    deleteChildrenFirst(table -> true, options.overwrite());
    for (TableNow table : parentsFirst) {
      List<TableNow.Link> required = requiredParents(table);
      each(
          table,
          kind -> takes(kind) && kind.action() != Action.ADDED,
          row -> row.write(required, options.overwrite()));
    }
    // A row's children may only now have gone to another parent.
    deleteChildrenFirst(table -> !table.children().isEmpty(), false);
    out.comment("Names each row that is not as it was saved.");
    for (TableNow table : parentsFirst) {
      List<TableNow.Link> unchecked = new ArrayList<>(table.parents());
      unchecked.removeAll(requiredParents(table));
      each(table, this::takes, row -> row.report(unchecked));
    }
    out.append("COMMIT").end();
    out.append("SET foreign_key_checks = ON").end();
    out.append(
            "SELECT 'Committed. Each row of the script that is not named above is back.' AS result")
        .end();
  }

  private void deleteChildrenFirst(Predicate<TableNow> among, boolean evenIfChanged)
      throws SQLException {
    for (int i = parentsFirst.size() - 1; i >= 0; i--) {
      TableNow table = parentsFirst.get(i);
      if (among.test(table)) {
        each(
            table,
            kind -> takes(kind) && kind.action() == Action.ADDED,
            row -> row.delete(evenIfChanged));
      }
    }
  }

  /** Returns the table unless none of its rows can be put back, and says what is left out. */
  private Optional<TableNow> take(SavedTable table) throws SQLException {
    leftOut(
        table,
        kind -> !takes(kind) && kind.cause() != Cause.DDL,
        "the source has changed them too, and is the newer. --overwrite puts them back all the"
            + " same");
    leftOut(
        table,
        kind -> !takes(kind) && kind.cause() == Cause.DDL,
        "they were saved with the whole table, before DDL. Name the table to put them back");
    if (table.count(kind -> takes(kind) || isLostInsert(kind)) == 0) {
      return Optional.empty();
    }
    TableNow now = TableNow.read(table, options.renamedColumns());
    if (now == null || now.written().isEmpty()) {
      leftOut(
          table,
          this::takes,
          "the target no longer has their table or its columns. Create %s there as it was, and run this again"
              .formatted(table.target()));
      return Optional.empty();
    }
    if (!now.match().gone().isEmpty()) {
      progress.note(
          "The saved values of %s are left out, since %s has no such column."
              .formatted(now.match().gone(), table.source()));
    }
    if (!options.overwrite() && table.count(kind -> kind.cause() == Cause.MISSED) > 0) {
      progress.note(
          "Some saved rows of %s may merely be old, since the sink had missed changes. They are inserted where their keys are free, even if the source has deleted them. Only --overwrite replaces a row with them."
              .formatted(table.source()));
    }
    return Optional.of(now);
  }

  private void leftOut(SavedTable table, Predicate<Displacement> kind, String why) {
    long rows = table.count(kind);
    if (rows > 0) {
      progress.note(
          "Leaving out %s of %s: %s.".formatted(Words.count(rows, "row"), table.source(), why));
    }
  }

  private boolean takes(Displacement kind) {
    return switch (kind.cause()) {
      case OWN, MISSED -> true;
      case CONFLICT, REUSED -> options.overwrite();
      case DDL -> !options.tables().isEmpty();
    };
  }

  private static boolean isLostInsert(Displacement kind) {
    return kind.cause() == Cause.REUSED || kind.equals(new Displacement(Action.DELETED, Cause.OWN));
  }

  private void placeAfterParents(TableNow table, List<TableNow> unplaced) {
    unplaced.remove(table);
    for (TableNow other : List.copyOf(unplaced)) {
      if (table.parents().stream().anyMatch(link -> link.table().equals(other.source()))
          && unplaced.contains(other)) {
        placeAfterParents(other, unplaced);
      }
    }
    parentsFirst.add(table);
  }

  /** In a cycle of foreign keys, a row's parent may come after it, so it cannot be required. */
  private List<TableNow.Link> requiredParents(TableNow table) {
    List<TableId> later =
        parentsFirst.stream().skip(parentsFirst.indexOf(table)).map(TableNow::source).toList();
    return options.overwrite()
        ? List.of()
        : table.parents().stream().filter(link -> !later.contains(link.table())).toList();
  }

  /** What a trigger did for a row is saved too, so running it again would do that twice. */
  private void stopAtTriggers(TableNow table) {
    StringJoiner events = new StringJoiner("', '", "('", "')");
    for (Displacement kind : table.saved().counts().keySet()) {
      if (takes(kind)) {
        events.add(eventsFor(kind));
      }
    }
    out.stopIfAny(
        "Nothing was put back: a trigger of %s would run again. Drop it meanwhile or add --run-triggers"
            .formatted(table.source().name()),
        query ->
            query
                .append("SELECT 1 FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ")
                .string(table.source().database())
                .append(" AND EVENT_OBJECT_TABLE = ")
                .string(table.source().name())
                .append(" AND EVENT_MANIPULATION IN " + events));
  }

  private String eventsFor(Displacement kind) {
    if (kind.action() == Action.ADDED) {
      return "DELETE";
    }
    boolean updates =
        options.overwrite() || kind.equals(new Displacement(Action.OVERWRITTEN, Cause.OWN));
    return updates ? "INSERT', 'UPDATE" : "INSERT";
  }

  private void each(
      TableNow table, Predicate<Displacement> wanted, Consumer<RowStatements> statements)
      throws SQLException {

    if (table.saved().count(wanted) > 0) {
      table.read(
          row -> {
            if (wanted.test(row.displacement())) {
              statements.accept(new RowStatements(out, table, row));
            }
          });
    }
  }
}
