package dev.lockstep.common.schema;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.ForeignKey.Action;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A foreign key of a CREATE TABLE. It is read from there because {@code
 * information_schema.REFERENTIAL_CONSTRAINTS} shows nothing to a user who has only SELECT.
 *
 * @param rest the parent's columns and the actions
 */
public record ForeignKeyClause(String name, TokenSpan columns, TableId parent, TokenSpan rest) {

  static ForeignKeyClause parse(TokenSpan clause, String database) {
    int open = clause.find("(");
    TokenSpan columns = clause.inside(open);
    int first = clause.skip(open) + 1;
    boolean qualified = clause.at(first + 1, ".");
    int table = qualified ? first + 2 : first;
    TableId parent =
        new TableId(qualified ? clause.get(first).value() : database, clause.get(table).value());
    return new ForeignKeyClause(clause.get(1).value(), columns, parent, clause.from(table + 1));
  }

  ForeignKey definition() {
    return new ForeignKey(
        name, names(columns), parent, names(rest.inside(0)), action("DELETE"), action("UPDATE"));
  }

  private static List<String> names(TokenSpan list) {
    return list.items().stream().map(item -> item.get(0).value()).toList();
  }

  private Action action(String event) {
    if (rest.find("ON", event, "CASCADE") >= 0) {
      return Action.CASCADE;
    }
    return rest.find("ON", event, "SET", "NULL") >= 0 ? Action.SET_NULL : Action.NONE;
  }

  /** What a comparison of two foreign keys covers: everything but the name. */
  public List<Object> signature() {
    return List.of(
        Canonical.of(columns),
        parent,
        Canonical.of(rest.inside(0)),
        action("DELETE"),
        action("UPDATE"));
  }

  ForeignKeyClause renamed(RenameRules rename) {
    return new ForeignKeyClause(name, columns, rename.apply(parent), rest);
  }

  public ForeignKeyClause named(String other) {
    return new ForeignKeyClause(other, columns, parent, rest);
  }

  /** The clause; a parent in {@code impliedDatabase} stands without its database. */
  public String sql(@Nullable String impliedDatabase) {
    return "CONSTRAINT " + Names.quote(name) + " " + unnamedSql(impliedDatabase);
  }

  public String unnamedSql(@Nullable String impliedDatabase) {
    return "FOREIGN KEY (%s) REFERENCES %s %s"
        .formatted(
            columns,
            parent.database().equals(impliedDatabase) ? Names.quote(parent.name()) : parent,
            rest);
  }

  /** Whether the index begins with the key's columns, so that MySQL needs no other for it. */
  public boolean isServedBy(IndexClause index) {
    List<String> own = names(columns);
    List<KeyPart> parts = index.columns();
    return index.startsWith(own.get(0))
        && parts.size() >= own.size()
        && IntStream.range(0, own.size())
            .allMatch(
                i ->
                    parts.get(i).prefix() == 0
                        && parts.get(i).column().equalsIgnoreCase(own.get(i)));
  }
}
