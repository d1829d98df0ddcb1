package dev.lockstep.publish.config;

import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The lists of databases and tables. As in Debezium, both hold patterns for any letter case. */
public final class TableLists {
  private static final String ANY_CASE = "(?isu)";

  private final List<Pattern> includedDatabases;
  private final List<Pattern> excludedDatabases;
  private final TableFilter tables;

  TableLists(
      List<String> includedDatabases,
      List<String> excludedDatabases,
      List<String> includedTables,
      List<String> excludedTables) {
    this.includedDatabases = inAnyCase(includedDatabases).stream().map(Pattern::compile).toList();
    this.excludedDatabases = inAnyCase(excludedDatabases).stream().map(Pattern::compile).toList();
    this.tables = new TableFilter(List.of(), inAnyCase(includedTables), inAnyCase(excludedTables));
  }

  private static List<String> inAnyCase(List<String> patterns) {
    return patterns.stream().map(pattern -> ANY_CASE + pattern).toList();
  }

  public boolean matches(TableId table) {
    return (includedDatabases.isEmpty()
            || includedDatabases.stream().anyMatch(pattern -> hasDatabase(table, pattern)))
        && excludedDatabases.stream().noneMatch(pattern -> hasDatabase(table, pattern))
        && tables.matches(table);
  }

  private static boolean hasDatabase(TableId table, Pattern pattern) {
    return pattern.matcher(table.database()).matches();
  }

  /** The patterns that match none of these tables, as they were typed. */
  public List<String> unmatched(Collection<TableId> all) {
    List<String> idle = new ArrayList<>(tables.unmatched(all));
    idle.addAll(new TableFilter(List.of(), tables.exclude(), List.of()).unmatched(all));
    Stream.concat(includedDatabases.stream(), excludedDatabases.stream())
        .filter(pattern -> all.stream().noneMatch(table -> hasDatabase(table, pattern)))
        .forEach(pattern -> idle.add(pattern.pattern()));
    return idle.stream().map(pattern -> pattern.substring(ANY_CASE.length())).toList();
  }

  @Override
  public String toString() {
    return List.of(includedDatabases, excludedDatabases, tables.include(), tables.exclude())
        .toString();
  }
}
