package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.schema.Canonical;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.ForeignKeyClause;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes a CREATE TABLE that leaves it to MySQL to make the indexes that it has made for foreign
 * keys on the source.
 *
 * <p>MySQL replaces such an index when a later statement adds another that serves the key, and
 * keeps one that was declared. No catalog tells the two apart, so an index counts as implicit if it
 * has the name and the columns that MySQL would give it. Where that guess is wrong, the next schema
 * record shows the difference.
 */
final class ImplicitIndexes {
  private final CreateTable table;
  private final List<ForeignKeyClause> unwritten;
  private final List<String> clauses = new ArrayList<>();

  /** MySQL numbers the foreign keys without a name in the order in which they stand. */
  private int unnamed;

  private ImplicitIndexes(CreateTable table) {
    this.table = table;
    this.unwritten = new ArrayList<>(table.foreignKeys());
  }

  static String statement(CreateTable table) {
    ImplicitIndexes keys = new ImplicitIndexes(table);
    for (IndexClause index : table.indexes()) {
      if (!keys.writeForeignKeyFor(index)) {
        keys.clauses.add(index.toString());
      }
    }
    keys.unwritten.forEach(key -> keys.clauses.add(key.sql(null)));
    return table.sql(true, keys.clauses);
  }

  private boolean writeForeignKeyFor(IndexClause index) {
    ForeignKeyClause key = madeFor(index);
    if (key == null) {
      return false;
    } else if (key.name().equals(index.name())) {
      unwritten.remove(key);
      clauses.add(key.sql(null));
      return true;
    }
    List<ForeignKeyClause> upToKey = new ArrayList<>();
    while (!upToKey.contains(key)) {
      String name = table.id().name() + "_ibfk_" + (unnamed + upToKey.size() + 1);
      ForeignKeyClause next =
          unwritten.stream().filter(each -> each.name().equals(name)).findAny().orElse(null);
      if (next == null
          || (!next.equals(key)
              && table.indexes().stream().anyMatch(other -> next.equals(madeFor(other))))) {
        return false;
      }
      upToKey.add(next);
    }
    upToKey.forEach(each -> clauses.add(each.unnamedSql(null)));
    unwritten.removeAll(upToKey);
    unnamed += upToKey.size();
    return true;
  }

  /** The foreign key for which MySQL would make exactly this index. */
  private @Nullable ForeignKeyClause madeFor(IndexClause index) {
    List<ForeignKeyClause> served =
        table.foreignKeys().stream().filter(key -> key.isServedBy(index)).toList();
    if (served.size() != 1
        || table.indexes().stream().filter(served.get(0)::isServedBy).count() > 1) {
      return null;
    }
    ForeignKeyClause key = served.get(0);
    boolean named =
        index.name().equals(key.name()) || index.name().equals(key.columns().get(0).value());
    String implicit = "KEY " + Names.quote(index.name()) + " (" + key.columns() + ")";
    return named && Canonical.of(TokenSpan.of(implicit)).equals(Canonical.of(index.clause()))
        ? key
        : null;
  }
}
