package dev.lockstep.publish.events;

import dev.lockstep.common.ddl.Logged;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.stream.Envelope;
import dev.lockstep.common.stream.Image;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Messages;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.LayoutText;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.Row;
import dev.lockstep.publish.read.StreamCursor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A stream in memory, with runs of a source that write to it. */
final class Topic {
  static final TableFilter SCOPE = new TableFilter(List.of("shop"), List.of(), List.of());
  private static final String SERVER = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

  final List<Envelope> records = new ArrayList<>();

  static TableId id(String table) {
    return new TableId("shop", table);
  }

  /** Each clause is a column as SHOW CREATE TABLE prints it. A column called id is the key. */
  static TableDefinition table(String name, String... clauses) {
    String key = clauses[0].startsWith("`id`") ? ", PRIMARY KEY (`id`)" : "";
    CreateTable create =
        CreateTableParser.parse(
            id(name),
            "CREATE TABLE `%s` (%s%s) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
                .formatted(name, String.join(", ", clauses), key),
            charset -> Collation.named(charset + "_bin"));
    return create.definitionWith(create.columns().stream().map(ColumnClause::definition).toList());
  }

  static Position upTo(long transaction) {
    return Position.parse(SERVER + ":1-" + transaction);
  }

  /** A run that resumes after this transaction. */
  Run run(long after) {
    return new Run("stream", after);
  }

  /** The same for a source that leaves these tables out. */
  Run runWithout(long after, String... excluded) {
    List<String> patterns = Stream.of(excluded).map(table -> "shop\\." + table).toList();
    return new Run("stream", after, 100_000, new TableFilter(List.of("shop"), List.of(), patterns));
  }

  StreamCursor cursor(Runnable onSilence) {
    return new StreamCursor() {
      private int next;

      @Override
      public void seek(long offset) {
        next = (int) offset;
      }

      @Override
      public StreamCursor.Entry next(Duration wait) {
        if (next == records.size()) {
          onSilence.run();
          return null;
        }
        return new StreamCursor.Entry(next, List.of(records.get(next++)));
      }
    };
  }

  final class Run {
    private final String stream;
    private final String id = "run" + records.size();
    private final TableFilter scope;
    private long seq;
    private long at;
    private boolean open;
    private Position readSince;

    Run(String stream, long after) {
      this(stream, after, 1000);
    }

    /** On a server whose last transaction is {@code head}. */
    Run(String stream, long after, long head) {
      this(stream, after, head, SCOPE);
    }

    private Run(String stream, long after, long head, TableFilter scope) {
      this.stream = stream;
      this.scope = scope;
      at = after;
      add(Messages.resume(upTo(after), SERVER, upTo(head), records.size(), scope));
    }

    /** The number of its last transaction. */
    long at() {
      return at;
    }

    /** A transaction of which the stream gets nothing. */
    Run passOver() {
      at++;
      return heartbeat();
    }

    /** The next chunk's read begins here. Without this call it begins where it is written. */
    Run beginRead() {
      readSince = upTo(at);
      return this;
    }

    Run add(Message message) {
      records.add(new Envelope(stream, id, seq++, message));
      return this;
    }

    Run heartbeat() {
      return add(Messages.heartbeat(upTo(at), SERVER, at));
    }

    Run catalog(TableDefinition... tables) {
      return schemas(true, List.of(tables), List.of());
    }

    Run schemas(boolean complete, List<TableDefinition> tables, List<TableId> setAside) {
      return add(
          new Message.Schemas(
              tables.stream().map(table -> Messages.described(table, 0)).toList(),
              complete,
              scope,
              true,
              setAside.stream().map(id -> new Message.Schemas.SetAside(id, "MyISAM")).toList(),
              false,
              null,
              List.of(),
              Map.of()));
    }

    Run layout(TableDefinition table) {
      return add(new Message.Columns(table.id(), LayoutText.of(Layout.of(table))));
    }

    /** A change that does not end its transaction. */
    Run part(TableDefinition table, Row before, Row after) {
      return change(table, before, after, false);
    }

    Run commit(TableDefinition table, Row before, Row after) {
      return change(table, before, after, true);
    }

    private Run change(TableDefinition table, Row before, Row after, boolean last) {
      Position txn = open ? null : next();
      open = !last;
      return add(
          new Message.Change(
              table.id(),
              Layout.of(table).fingerprint(),
              image(before),
              image(after),
              false,
              at + 1,
              txn,
              last ? upTo(++at) : null));
    }

    Run ddl(String sql) {
      return add(new Message.Ddl(Logged.of(sql), null, at + 1, next(), upTo(++at)));
    }

    Run unreadable(TableDefinition table) {
      return add(
          new Message.Unreadable(
              table.id(), "It is not UTF-8.", false, at + 1, next(), upTo(++at)));
    }

    Run chunk(TableDefinition table, Long after, Long upTo, Row... rows) {
      return range(table, after, upTo, null, true, rows);
    }

    Run range(
        TableDefinition table, Long after, Long upTo, Buckets buckets, boolean whole, Row... rows) {
      String fingerprint = Layout.of(table).fingerprint();
      KeyRange keys =
          new KeyRange(after == null ? null : new Row(after), upTo == null ? null : new Row(upTo));
      Position since = readSince == null ? upTo(at) : readSince;
      readSince = null;
      add(
          new Message.Range(
              new Message.Chunk(table.id(), fingerprint, keys, List.of(), since, null, buckets),
              false));
      add(new Message.Rows(table.id(), fingerprint, Stream.of(rows).map(Run::image).toList()));
      return add(new Message.RangeEnd(whole));
    }

    private Position next() {
      return Position.parse(SERVER + ":" + (at + 1));
    }

    private static Image image(Row row) {
      return row == null ? null : new Image.Plain(row);
    }
  }
}
