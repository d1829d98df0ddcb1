package dev.lockstep.publish.tables;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.KeySignature;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.SetType;
import dev.lockstep.publish.read.LookAhead;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One table. It is stored as JSON, so its components' names are part of the format.
 *
 * @param key the positions of the key's columns
 * @param keySignature of its last definition, in which a copy's bound was taken
 * @param cascadesFrom the parents whose foreign key actions change its rows
 * @param copy null once its rows are published, or if they are not wanted
 * @param missed null unless some of its changes have had no event
 */
public record PublishedTable(
    TableId id,
    List<PublishedColumn> columns,
    List<Integer> key,
    @JsonProperty("keyShape") String keySignature,
    Known known,
    List<TableId> cascadesFrom,
    @Nullable Copy copy,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Missed missed) {

  /** What has described the table since its last DDL. */
  public enum Known {
    /** Nothing: its columns are those from before. */
    NOTHING,
    /** A layout record: the columns' names and types hold. */
    LAYOUT,
    DEFINITION,
    /** No table has this name, as between the two renames of an online schema change. */
    ABSENT
  }

  /**
   * A copy that has not ended.
   *
   * @param since the position from which the table's changes are published
   * @param upTo the key up to which its rows are published; null if none is
   * @param begun whether the table has had an event
   */
  public record Copy(
      Position since,
      @Nullable Row upTo,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean begun) {
    static Copy from(Position since, boolean begun) {
      return new Copy(since, null, begun);
    }
  }

  static PublishedTable undescribed(TableId id, @Nullable Copy copy) {
    return new PublishedTable(id, List.of(), List.of(), "", Known.NOTHING, List.of(), copy, null);
  }

  public List<String> columnNames() {
    return columns.stream().map(PublishedColumn::name).toList();
  }

  public Layout layout() {
    return new Layout(
        id,
        columns.stream().map(column -> new Column(column.name(), column.columnType())).toList(),
        key);
  }

  /**
   * Whether the chunk is the very next of its copy; only MySQL could compare other bounds. Where
   * cascades keep upsetting a copy, the source sends nothing but the whole table, so that counts
   * too.
   */
  public boolean continuesWith(Message.Chunk chunk) {
    return copy != null
        && missed == null
        && known == Known.DEFINITION
        && chunk.buckets() == null
        && (Objects.equals(chunk.keys().after(), copy.upTo()) || chunk.keys().equals(KeyRange.ALL))
        && chunk.since().contains(copy.since())
        && chunk.fingerprint().equals(layout().fingerprint());
  }

  /**
   * Whether consumers rely on its changes. Until they do, its copy covers every change that has had
   * no event.
   */
  public boolean begun() {
    return copy == null || copy.upTo() != null || copy.begun();
  }

  /** What the source must send for its copy to go on. */
  public Request.Need need() {
    return known == Known.DEFINITION
        ? new Request.Need(
            Request.Kind.COPY, id, new KeyRange(requireNonNull(copy).upTo(), null), keySignature)
        : Request.Need.whole(Request.Kind.SCHEMA, id);
  }

  public PublishedTable beginning() {
    return begun() ? this : with(Copy.from(requireNonNull(copy).since(), true));
  }

  public PublishedTable copiedUpTo(@Nullable Row upTo) {
    return with(upTo == null ? null : new Copy(requireNonNull(copy).since(), upTo, true));
  }

  /** Starts the copy from the first row, whether or not one is under way. */
  PublishedTable copyingFrom(Position since) {
    return with(Copy.from(since, begun()));
  }

  /** The table on another server, whose changes are published from {@code start} on. */
  PublishedTable on(RenameRules names, Position start) {
    return new PublishedTable(
        names.apply(id),
        columns,
        key,
        keySignature,
        known,
        cascadesFrom.stream().map(names::apply).toList(),
        copy == null ? null : new Copy(start, copy.upTo(), copy.begun()),
        missed);
  }

  PublishedTable with(@Nullable Copy other) {
    return new PublishedTable(id, columns, key, keySignature, known, cascadesFrom, other, missed);
  }

  PublishedTable missing(@Nullable Missed why) {
    return new PublishedTable(id, columns, key, keySignature, known, cascadesFrom, copy, why);
  }

  PublishedTable absent() {
    return new PublishedTable(
        id, columns, key, keySignature, Known.ABSENT, cascadesFrom, copy, missed);
  }

  /** The table after DDL, under its new or old name. Its columns are no longer known. */
  PublishedTable altered(TableId name) {
    return new PublishedTable(
        name, columns, key, keySignature, Known.NOTHING, cascadesFrom, copy, missed);
  }

  PublishedTable definedAs(TableDefinition definition) {
    String shape = KeySignature.of(definition);
    return new PublishedTable(
        id,
        DefinedColumns.of(definition),
        Layout.of(definition).key(),
        shape,
        Known.DEFINITION,
        definition.foreignKeys().stream()
            .filter(ForeignKey::cascades)
            .map(ForeignKey::parent)
            .distinct()
            .toList(),
        copy == null || shape.equals(keySignature) ? copy : Copy.from(copy.since(), begun()),
        missed);
  }

  PublishedTable laidOutAs(Layout layout) {
    List<PublishedColumn> logged = new ArrayList<>();
    for (Column column : layout.columns()) {
      logged.add(PublishedColumn.of(column, layout.key().contains(logged.size())));
    }
    boolean same = known == Known.DEFINITION && layout.fingerprint().equals(layout().fingerprint());
    return new PublishedTable(
        id,
        declaredAs(logged, columns),
        layout.key(),
        keySignature,
        same ? known : Known.LAYOUT,
        cascadesFrom,
        copy,
        missed);
  }

  /**
   * For changes with this fingerprint that come before the table's schema record, given the next
   * definition in the topic. Returns null if nothing says for certain what their columns are.
   */
  public @Nullable PublishedTable before(LookAhead.Found next, String fingerprint) {
    boolean fits = layout().fingerprint().equals(fingerprint);
    PublishedTable later = next.definition() == null ? null : definedAs(next.definition());
    if (fits && known != Known.NOTHING) {
      return later == null ? this : withColumns(declaredAs(columns, later.columns), key);
    }
    // A stream of format 1 has no layout records, and a fingerprint does not cover labels.
    if (later != null
        && later.layout().fingerprint().equals(fingerprint)
        && (next.direct() || !later.hasLabels())) {
      return withColumns(later.columns, later.key);
    }
    return fits && !hasLabels() ? this : null;
  }

  /** Makes nullable each column that is NULL in the row, which may be older than the definition. */
  public PublishedTable allowingNullsOf(Row row) {
    return withColumns(
        IntStream.range(0, columns.size())
            .mapToObj(i -> row.get(i) == null ? columns.get(i).nullable() : columns.get(i))
            .toList(),
        key);
  }

  private PublishedTable withColumns(List<PublishedColumn> others, List<Integer> otherKey) {
    return new PublishedTable(
        id, others, otherKey, keySignature, known, cascadesFrom, copy, missed);
  }

  private boolean hasLabels() {
    return columns.stream()
        .map(PublishedColumn::columnType)
        .anyMatch(type -> type instanceof EnumType || type instanceof SetType);
  }

  /**
   * Each column takes NOT NULL and its default from its namesake of the same type, if it has one.
   */
  private static List<PublishedColumn> declaredAs(
      List<PublishedColumn> logged, List<PublishedColumn> defined) {
    Map<String, PublishedColumn> byName = new HashMap<>();
    defined.forEach(column -> byName.put(column.name(), column));
    List<PublishedColumn> result = new ArrayList<>();
    for (PublishedColumn column : logged) {
      PublishedColumn other = byName.get(column.name());
      boolean same =
          other != null && other.columnType().signature().equals(column.columnType().signature());
      result.add(same ? column.declaredAs(requireNonNull(other)) : column);
    }
    return result;
  }
}
