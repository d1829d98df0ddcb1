package dev.lockstep.publish.read;

import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.ControlMessages;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds a table's next definition further on in the topic. After DDL, a table's changes come before
 * its schema record, and only that record says which columns are NOT NULL and have defaults.
 *
 * <p>It notes what it passes for every table, so it reads no record twice.
 */
public final class LookAhead {
  private static final Duration WAIT = Duration.ofMillis(100);

  /**
   * The outcome of a search.
   *
   * @param definition null if the table is dropped, renamed or set aside first
   * @param direct whether no DDL on the table comes before it
   */
  public record Found(@Nullable TableDefinition definition, boolean direct) {
    public static final Found NOTHING = new Found(null, false);
  }

  /** A definition; or without one, DDL that {@code ends} the table or only alters it. */
  private record Mention(long offset, @Nullable TableDefinition definition, boolean ends) {}

  private final StreamCursor cursor;
  private final Map<TableId, Deque<Mention>> mentions = new HashMap<>();
  private ControlMessages messages = new ControlMessages();
  private long next = -1;
  private long lastCatalog = -1;

  public LookAhead(StreamCursor cursor) {
    this.cursor = cursor;
  }

  /** The next offset that it will read. */
  public long offset() {
    return next;
  }

  /** Returns null if more must be {@linkplain #read read}. Offsets must not go back. */
  public @Nullable Found find(TableId table, long after) {
    if (next <= after) {
      mentions.clear();
      messages = new ControlMessages();
      next = after + 1;
      cursor.seek(next);
    }
    Deque<Mention> ahead = mentionsOf(table);
    ahead.removeIf(mention -> mention.offset() <= after);
    boolean direct = true;
    for (Mention mention : ahead) {
      if (mention.definition() != null || mention.ends()) {
        return new Found(mention.definition(), direct);
      }
      direct = false;
    }
    return lastCatalog > after ? Found.NOTHING : null;
  }

  /** Reads one record. Returns false if none came. */
  public boolean read() {
    StreamCursor.Entry entry = cursor.next(WAIT);
    if (entry == null) {
      return false;
    }
    next = entry.offset() + 1;
    Message message = messages.whole(entry.envelopes().get(0));
    if (message instanceof Message.Schemas schemas) {
      note(schemas, entry.offset());
    } else if (message instanceof Message.Ddl ddl
        && Statements.classify(ddl.statement()) instanceof Statement.TableDdl changed
        && changed.kind() != Statement.TableDdl.Kind.TRUNCATE) {
      boolean ends = changed.kind() == Statement.TableDdl.Kind.DROP || !changed.renames().isEmpty();
      changed
          .tables()
          .forEach(table -> mentionsOf(table).add(new Mention(entry.offset(), null, ends)));
    }
    return true;
  }

  private void note(Message.Schemas schemas, long offset) {
    for (Message.Schemas.Table table : schemas.tables()) {
      Deque<Mention> ahead = mentionsOf(table.definition().id());
      if (!ahead.isEmpty() && table.definition().equals(ahead.getLast().definition())) {
        ahead.removeLast();
      }
      ahead.add(new Mention(offset, table.definition(), false));
    }
    schemas
        .setAside()
        .forEach(aside -> mentionsOf(aside.table()).add(new Mention(offset, null, true)));
    lastCatalog = schemas.complete() ? offset : lastCatalog;
  }

  private Deque<Mention> mentionsOf(TableId table) {
    return mentions.computeIfAbsent(table, unused -> new ArrayDeque<>());
  }
}
