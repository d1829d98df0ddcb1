package dev.lockstep.common.stream;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.position.FileId;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.table.BucketSums;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.Digest;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.LayoutText;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.math.BigInteger;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a record says. Messages travel as JSON, so their components' names are part of the format;
 * times are milliseconds since the epoch on the source's clock.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Message.Resume.class, name = "resume"),
  @JsonSubTypes.Type(value = Message.Heartbeat.class, name = "heartbeat"),
  @JsonSubTypes.Type(value = Message.Change.class, name = "change"),
  @JsonSubTypes.Type(value = Message.Ddl.class, name = "ddl"),
  @JsonSubTypes.Type(value = Message.Unreadable.class, name = "unreadable"),
  @JsonSubTypes.Type(value = Message.Schemas.class, name = "schema"),
  @JsonSubTypes.Type(value = Message.Columns.class, name = "layout"),
  @JsonSubTypes.Type(value = Message.Range.class, name = "range"),
  @JsonSubTypes.Type(value = Message.Rows.class, name = "rows"),
  @JsonSubTypes.Type(value = Message.RangeEnd.class, name = "range_end"),
  @JsonSubTypes.Type(value = Message.Checksum.class, name = "checksum"),
  @JsonSubTypes.Type(value = Message.Stalled.class, name = "stalled"),
  @JsonSubTypes.Type(value = Message.Recopy.class, name = "recopy"),
  @JsonSubTypes.Type(value = Message.Fragment.class, name = "fragment"),
  @JsonSubTypes.Type(value = Message.Notice.class, name = "notice")
})
public sealed interface Message {

  /** Roughly the bytes of heap that the whole message takes. */
  default long heapBytes() {
    return 300 + estimatedBytes();
  }

  /** Roughly the bytes of heap that its rows, keys or definitions take. */
  default long estimatedBytes() {
    return 0;
  }

  /**
   * A message that takes effect if the sequencer accepts it. The others, {@link Fragment}, {@link
   * Notice} and {@link Ignorable}, never get past the sequencer.
   */
  sealed interface Content extends Message {
    <X extends Exception> void accept(MessageVisitor<X> visitor) throws X;

    /** The source's clock at this point of the stream; 0 if the message does not say. */
    default long time() {
      return 0;
    }
  }

  /**
   * A message that begins a unit between two transactions. It speaks of the source as it was when
   * the record was written.
   */
  sealed interface Standalone extends Content {}

  /** A part of a source transaction. */
  sealed interface Transactional extends Content {
    /** The transaction's id, on its first record only. */
    @Nullable Position txn();

    /** The position after the transaction, on its last record only. */
    @Nullable Position position();

    /** The same part, as its transaction's last. */
    Transactional endingAt(Position end);
  }

  /**
   * The first message of a run, which reads the binlog from just after {@code position}.
   *
   * @param head all that the server had executed when the run began
   * @param topicEnd the topic's end offset, read before {@code head}: a record before that offset
   *     is older than {@code head}
   * @param file as a {@link Heartbeat}'s
   */
  record Resume(
      Position position,
      String serverUuid,
      Position head,
      long topicEnd,
      TableFilter scope,
      @JsonProperty("x-file") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable FileId file)
      implements Content {
    public Resume in(FileId first) {
      return new Resume(position, serverUuid, head, topicEnd, scope, first);
    }

    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.resume(this);
    }
  }

  /**
   * The source has read up to {@code position}, which is all that was committed by {@code time}.
   *
   * @param file the binlog file that the run reads from here on; null from a source before 0.3.0. A
   *     run writes a heartbeat whenever it enters a file, after a record that has given the
   *     position at which the file before it ended.
   * @param objectChanges as of {@code position}; null from a source that does not watch for them
   */
  record Heartbeat(
      Position position,
      String serverUuid,
      long time,
      @JsonProperty("x-file") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable FileId file,
      @JsonProperty("x-objectChanges") @JsonInclude(JsonInclude.Include.NON_NULL)
          @Nullable ObjectChanges objectChanges)
      implements Content {
    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.heartbeat(this);
    }
  }

  /**
   * One row's change.
   *
   * @param cascades whether the source ran foreign key actions for it without logging them
   */
  record Change(
      TableId table,
      String fingerprint,
      @Nullable Image before,
      @Nullable Image after,
      boolean cascades,
      long time,
      @Nullable Position txn,
      @Nullable Position position)
      implements Transactional {

    /** {@code c}, {@code u} or {@code d}. */
    public String op() {
      return before == null ? "c" : after == null ? "d" : "u";
    }

    @Override
    public long estimatedBytes() {
      return (before == null ? 0 : before.estimatedBytes())
          + (after == null ? 0 : after.estimatedBytes());
    }

    @Override
    public Change endingAt(Position end) {
      return new Change(table, fingerprint, before, after, cascades, time, txn, end);
    }

    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.change(this);
    }
  }

  /**
   * A DDL statement. Without a position it is the CREATE of a CREATE ... SELECT, whose rows follow
   * as a transaction with the same id.
   *
   * @param databaseCollation for a CREATE or an ALTER, the default collation of the table's
   *     database
   * @param partial whether clauses on excluded columns were taken out, and the rest cannot be
   *     replayed
   */
  record Ddl(
      LoggedStatement statement,
      @Nullable String databaseCollation,
      long time,
      Position txn,
      @Nullable Position position,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean partial)
      implements Transactional {
    public Ddl(
        LoggedStatement statement,
        @Nullable String databaseCollation,
        long time,
        Position txn,
        @Nullable Position position) {
      this(statement, databaseCollation, time, txn, position, false);
    }

    @Override
    public Ddl endingAt(Position end) {
      return new Ddl(statement, databaseCollation, time, txn, end, partial);
    }

    public Ddl with(LoggedStatement other, boolean replayable) {
      return new Ddl(other, databaseCollation, time, txn, position, partial || !replayable);
    }

    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.ddl(this);
    }
  }

  /**
   * The columns of the table's changes from here on. It comes before a table's first change in a
   * run, and its first after DDL, which may be long before a schema record. It may stand inside a
   * transaction.
   */
  record Columns(TableId table, LayoutText layout) implements Content {
    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.columns(this);
    }
  }

  /**
   * Stands for changes to a table that the source cannot decode. The table has to be copied again.
   *
   * @param cascades whether they may have run foreign key actions without logging them
   */
  record Unreadable(
      TableId table,
      String reason,
      boolean cascades,
      long time,
      @Nullable Position txn,
      @Nullable Position position)
      implements Transactional {
    @Override
    public Unreadable endingAt(Position end) {
      return new Unreadable(table, reason, cascades, time, txn, end);
    }

    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.unreadable(this);
    }
  }

  /**
   * The result of a schema read: the tables' definitions at this point of the stream.
   *
   * @param complete whether they are all the tables that the source captures
   * @param checksums whether the source runs checksum passes
   * @param onRequest whether the source copies only what a sink asks for
   * @param earlyAt only on the record that opens a stream at {@code start.position}: when its
   *     definitions were read, which is later than this point of the stream
   * @param pending on a complete record, the tables that DDL kept from being read. They may exist.
   *     A reader leaves them as they are, and a later record announces them.
   * @param databases the default collations of its tables' databases. A complete record, and one
   *     that follows a statement on a database, has every captured database.
   */
  record Schemas(
      List<Table> tables,
      boolean complete,
      TableFilter scope,
      boolean checksums,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<SetAside> setAside,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean onRequest,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long earlyAt,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<TableId> pending,
      @JsonProperty("x-databases") @JsonInclude(JsonInclude.Include.NON_EMPTY)
          Map<String, String> databases)
      implements Standalone {
    public Schemas {
      setAside = Objects.requireNonNullElse(setAside, List.of());
      pending = Objects.requireNonNullElse(pending, List.of());
      databases = Objects.requireNonNullElse(databases, Map.of());
    }

    public Schemas withPending(List<TableId> unread) {
      return new Schemas(
          tables, complete, scope, checksums, setAside, onRequest, earlyAt, unread, databases);
    }

    public Schemas withDatabases(Map<String, String> collations) {
      return new Schemas(
          tables, complete, scope, checksums, setAside, onRequest, earlyAt, pending, collations);
    }

    @Override
    public long estimatedBytes() {
      return 4000L * tables.size();
    }

    public List<TableDefinition> definitions() {
      return tables.stream().map(Table::definition).toList();
    }

    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.schemas(this);
    }

    /** The tables that it names without a definition. */
    public Set<TableId> unread() {
      Set<TableId> unread = new HashSet<>(pending);
      setAside.forEach(aside -> unread.add(aside.table()));
      return unread;
    }

    /** A captured table that cannot be replicated as it is defined now. */
    public record SetAside(TableId table, String reason) {}

    /**
     * One table.
     *
     * @param autoIncrement the next id that the source would issue; null if it has none, and in
     *     format 1
     * @param lineage null unless a sink writes to the table on the source, and in format 1
     * @param withheld which columns the source withholds because they are in doubt; null if none
     */
    public record Table(
        TableDefinition definition,
        long estimatedRows,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable BigInteger autoIncrement,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Lineage lineage,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String withheld) {

      public Table withLineage(@Nullable Lineage current) {
        return new Table(definition, estimatedRows, autoIncrement, current, withheld);
      }
    }
  }

  /**
   * Describes a chunk: one key range, read in a snapshot between a low and a high watermark. A
   * {@link Range} carries the chunk's rows, and a {@link Checksum} its digest.
   *
   * @param changedKeys the keys that the stream changed between the watermarks, which the chunk
   *     leaves out
   * @param since the low watermark. A sink may use the chunk only if it has applied the table's
   *     changes from there on, since only those changes give it the rows of {@code changedKeys}.
   * @param autoIncrement the next id that the source would issue; given with a table's last chunk,
   *     from format 2 on
   * @param buckets if given, the chunk has only their rows
   */
  record Chunk(
      TableId table,
      String fingerprint,
      KeyRange keys,
      @JsonProperty("aside") List<Row> changedKeys,
      Position since,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable BigInteger autoIncrement,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Buckets buckets) {
    long estimatedBytes() {
      return 100L * changedKeys.size();
    }
  }

  /**
   * Begins a copied range. At this point of the stream, the chunk holds exactly the {@link Rows}
   * that follow, up to the {@link RangeEnd}.
   *
   * @param withoutVirtual whether its rows have NULL for every virtual column, since the server
   *     failed to compute one
   */
  record Range(
      @JsonProperty("view") Chunk chunk,
      @JsonProperty("x-withoutVirtual") @JsonInclude(JsonInclude.Include.NON_DEFAULT)
          boolean withoutVirtual)
      implements Standalone {
    @Override
    public long estimatedBytes() {
      return chunk.estimatedBytes();
    }

    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.range(this);
    }
  }

  /** Rows of the {@link Range} that its run has begun. */
  record Rows(TableId table, String fingerprint, List<Image> rows) implements Content {
    @Override
    public long estimatedBytes() {
      long bytes = 0;
      for (Image row : rows) {
        bytes += row.estimatedBytes();
      }
      return bytes;
    }

    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.rows(this);
    }
  }

  /** Ends a copied range. Unless it is {@code whole}, a sink drops its rows. */
  record RangeEnd(boolean whole) implements Content {
    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.rangeEnd(this);
    }
  }

  /**
   * The chunk's digest at this point of the stream. {@code sums} is null in format 1, and for a
   * chunk of some buckets.
   *
   * @param shapes the same for each shape that sinks have of the table, by its {@link
   *     TableShape#id}
   * @param coversJsonTypes whether the hashes cover the types inside JSON documents; false from a
   *     source before 0.3.0, which hashed only their text
   */
  record Checksum(
      @JsonProperty("view") Chunk chunk,
      Digest digest,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable BucketSums sums,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, Shaped> shapes,
      @JsonProperty("jsonTypes") @JsonInclude(JsonInclude.Include.NON_DEFAULT)
          boolean coversJsonTypes)
      implements Standalone {
    /** A chunk's digest over one shape's rows and columns. */
    public record Shaped(Digest digest, @Nullable BucketSums sums) {}

    @Override
    public long estimatedBytes() {
      return chunk.estimatedBytes();
    }

    /** The checksum of that shape alone; null if the source did not know of the shape. */
    public @Nullable Checksum of(TableShape shape) {
      if (shape.whole()) {
        return this;
      }
      Shaped found = shapes == null ? null : shapes.get(shape.id());
      return found == null
          ? null
          : new Checksum(chunk, found.digest(), found.sums(), null, coversJsonTypes);
    }

    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.checksum(this);
    }
  }

  /**
   * The source cannot read a chunk of the table for now, and will try again later.
   *
   * @param setsAside whether the cause lies in the table's values, so that no copy can end until
   *     they change
   */
  record Stalled(
      TableId table,
      String reason,
      @JsonProperty("setAside") @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean setsAside)
      implements Standalone {
    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.stalled(this);
    }
  }

  /** An operator wants these tables copied again, by one sink or by all. */
  record Recopy(List<TableId> tables, @Nullable String connector) implements Standalone {
    @Override
    public <X extends Exception> void accept(MessageVisitor<X> visitor) throws X {
      visitor.recopy(this);
    }
  }

  /**
   * A piece of a message that is too large for one record.
   *
   * @param txn the id of the transaction that the whole message begins, if it does
   * @param rowBytes on the first piece, the estimated size of the rows in the whole message; null
   *     in format 1
   * @param packed whether the pieces make up a pack. Before format 4 they made up JSON.
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
  record Fragment(
      int index,
      boolean last,
      @Nullable Position txn,
      byte[] data,
      @JsonProperty("x-rowBytes") @JsonInclude(JsonInclude.Include.NON_NULL)
          @Nullable Long rowBytes,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean packed)
      implements Message {
    @Override
    public long estimatedBytes() {
      return data.length;
    }
  }

  /**
   * Text for a person who reads the topic. It belongs to no run.
   *
   * @param waiting what the source is waiting out, for {@code lockstep status}
   * @param loss if given, no table of a sink stays verified
   */
  record Notice(
      String text,
      @JsonProperty("x-outage") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Wait waiting,
      @JsonProperty("x-loss") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Loss loss)
      implements Message {
    /** Whether the source server has lost transactions. */
    public enum Loss {
      /** It has crashed, and does not sync every commit. */
      POSSIBLE,
      /** Its binlog lacks a part that the stream was read from. */
      EVIDENT
    }

    public Notice(String text) {
      this(text, null, null);
    }
  }

  /**
   * A later version's record that is marked as safe to skip. It still takes a sequence number in
   * its run.
   */
  record Ignorable() implements Message {}
}
