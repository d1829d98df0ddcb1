package dev.lockstep.common.ddl;

import dev.lockstep.common.table.TableId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a logged statement means for the target tables. All names are the source's. */
public sealed interface Statement {

  /** Changes no table's rows or definition. */
  record Irrelevant(Subject subject) implements Statement {
    /** What the statement changes instead. */
    public enum Subject {
      /** A view, a routine, a trigger or an event. */
      OBJECT,
      /** An account, a role or a grant. */
      ACCOUNT,
      /** A database, which it creates or alters. */
      DATABASE,
      /** Statistics, a tablespace, a temporary table and the like. */
      OTHER
    }
  }

  /** DML logged as a statement, so the binlog lacks the rows that it changed. */
  record DataChange(ReferencedNames mentions) implements Statement {}

  /** A statement that is not in the known grammar. */
  record Unknown(ReferencedNames mentions) implements Statement {}

  /** Drops every table of a database. */
  record DropDatabase(String database) implements Statement {}

  /**
   * One statement that creates, changes, empties, drops or renames tables.
   *
   * @param tables every table that it creates, changes, drops or renames from or to, each once; the
   *     statement's own table comes first
   * @param renames in the order in which they take effect
   * @param like the model of CREATE TABLE ... LIKE, which is not among the tables
   * @param destructive whether it can lose data
   * @param repeatable whether a second run is harmless where the first left the definitions looking
   *     unchanged
   * @param replayable whether running it on equal tables is sure to give the source's result
   */
  record TableDdl(
      Kind kind,
      List<TableId> tables,
      List<Rename> renames,
      @Nullable TableId like,
      @Nullable TableId exchangedWith,
      boolean ifNotExists,
      boolean renamesColumn,
      boolean destructive,
      boolean repeatable,
      boolean replayable)
      implements Statement {

    public TableDdl {
      tables = List.copyOf(tables);
      renames = List.copyOf(renames);
    }

    /** Whether it renames a table or a column, which changes the foreign keys that name it. */
    public boolean changesNames() {
      return renamesColumn || !renames.isEmpty();
    }

    /**
     * Each way in which it takes rows to another table's name: its renames, and both directions of
     * an exchange.
     */
    public List<Rename> moves() {
      return exchangedWith == null
          ? renames
          : List.of(
              new Rename(tables.get(0), exchangedWith), new Rename(exchangedWith, tables.get(0)));
    }

    /** CREATE INDEX and DROP INDEX count as ALTER. */
    public enum Kind {
      CREATE,
      ALTER,
      TRUNCATE,
      DROP,
      RENAME
    }

    /** One step of a RENAME TABLE, or the RENAME TO of an ALTER TABLE. */
    public record Rename(TableId from, TableId to) {}
  }
}
