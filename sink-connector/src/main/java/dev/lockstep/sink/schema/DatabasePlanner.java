package dev.lockstep.sink.schema;

import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.sink.tables.TargetTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which of a schema record's databases the target must create, or give the source's default
 * collation. A database that holds somebody else's table is never altered.
 */
final class DatabasePlanner {
  private static final Logger LOG = LoggerFactory.getLogger(DatabasePlanner.class);

  /** No table can have this name, so only a pattern for all of a database's tables matches it. */
  private static final String ANY_TABLE = "\0";

  private final SchemaContext context;
  private final Origin.SchemaRecord origin;
  private final TableFilter captured;

  /** The source tables that the sink takes by this record. */
  private final Set<TableId> listed;

  private @Nullable Map<String, List<TableId>> sources;

  DatabasePlanner(SchemaContext context, Origin.SchemaRecord origin, Set<TableId> listed) {
    this.context = context;
    this.origin = origin;
    this.captured = origin.schemas().scope();
    this.listed = listed;
  }

  /** The source tables that the sink has or takes, by their databases. Most records need none. */
  private Map<String, List<TableId>> sources() {
    if (sources == null) {
      sources =
          Stream.concat(listed.stream(), context.tables().all().stream().map(TargetTable::source))
              .filter(context.selection().filter()::matches)
              .collect(Collectors.groupingBy(TableId::database));
    }
    return sources;
  }

  List<Step> plan() {
    List<Step> steps = new ArrayList<>();
    Map<String, String> actual = context.schema().databaseCollations();
    for (Map.Entry<String, String> database : origin.schemas().databases().entrySet()) {
      String target = context.selection().rename().apply(database.getKey());
      String collation = database.getValue();
      if (collation.equals(actual.get(target))
          || !takes(database.getKey(), target)
          || isReserved(target)) {
        continue;
      }
      if (!actual.containsKey(target) || holdsOnlyOwnTables(database.getKey(), target)) {
        steps.add(new Step.DefineDatabase(target, collation));
      } else {
        LOG.warn(
            "Database {} holds tables that are not this sink's, so it keeps its default collation"
                + " {}. To give it the source's, run on the target: ALTER DATABASE {} COLLATE {};",
            Names.quote(target),
            actual.get(target),
            Names.quote(target),
            collation);
      }
    }
    return steps;
  }

  /** A database without tables is taken if both table lists would take any table in it. */
  private boolean takes(String source, String target) {
    TableId any = new TableId(source, ANY_TABLE);
    return sources().containsKey(source)
        ? targetsOf(source).anyMatch(table -> table.database().equals(target))
        : captured.matches(any) && context.selection().filter().matches(any);
  }

  private boolean isReserved(String target) {
    String state = context.selection().rename().target().fold(context.config().stateDatabase());
    return target.equals(state)
        || (origin.sourceUuid().equals(context.targetUuid())
            && captured.databases().includes(target));
  }

  private boolean holdsOnlyOwnTables(String source, String target) {
    Set<TableId> taken = targetsOf(source).collect(Collectors.toSet());
    return context.schema().tables(target).stream()
        .allMatch(table -> taken.contains(table) || context.tables().at(table) != null);
  }

  private Stream<TableId> targetsOf(String source) {
    return sources().getOrDefault(source, List.of()).stream().map(context::targetOf);
  }
}
