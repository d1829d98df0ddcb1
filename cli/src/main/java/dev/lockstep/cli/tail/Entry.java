package dev.lockstep.cli.tail;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.cli.io.Text;
import dev.lockstep.common.table.TableId;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One line of {@code tail}. The component names are part of the {@code --json} output.
 *
 * @param time the commit time for a change or DDL, else the record's timestamp
 * @param txn null outside a transaction, or if the transaction's first record was not read
 * @param tables under the source's names
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Entry(
    long offset,
    Instant time,
    @Nullable String txn,
    String op,
    List<String> tables,
    @Nullable JsonNode before,
    @Nullable JsonNode after,
    @Nullable String text,
    @JsonIgnore Predicate<String> concerns) {

  private static final int SHORT_VALUE = 60;
  private static final Set<String> TRANSACTIONAL =
      Set.of("insert", "update", "delete", "ddl", "unreadable");
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

  static Entry of(
      long offset, Instant time, @Nullable String txn, String op, List<TableId> tables) {
    List<String> dotted = tables.stream().map(TableId::dotted).toList();
    Predicate<String> concerns =
        name ->
            dotted.contains(name) || tables.stream().anyMatch(table -> name.equals(table.name()));
    return new Entry(offset, time, txn, op, dotted, null, null, null, concerns);
  }

  Entry showing(@Nullable JsonNode oldRow, @Nullable JsonNode newRow) {
    return new Entry(offset, time, txn, op, tables, oldRow, newRow, text, concerns);
  }

  Entry saying(String words) {
    return new Entry(offset, time, txn, op, tables, before, after, words, concerns);
  }

  /** A table that is named without its database may be in this one. */
  Entry concerningAllOf(String database) {
    Predicate<String> inIt = name -> !name.contains(".") || name.startsWith(database + ".");
    return new Entry(offset, time, txn, op, tables, before, after, text, inIt);
  }

  boolean transactional() {
    return TRANSACTIONAL.contains(op);
  }

  String line(boolean full) {
    String id = txn != null ? txn : transactional() ? "?" : "-";
    String what = text != null ? text : values(full);
    return Text.line(
            "%d  %s  %s  %-6s  %s  %s"
                .formatted(
                    offset,
                    TIME.format(time),
                    id,
                    op,
                    tables.isEmpty() ? "-" : String.join(",", tables),
                    what))
        .stripTrailing();
  }

  private String values(boolean full) {
    JsonNode row = requireNonNull(after != null ? after : before);
    List<String> parts = new ArrayList<>();
    row.forEachEntry(
        (column, value) -> {
          JsonNode old = before == null ? value : before.path(column);
          parts.add(
              column
                  + "="
                  + (old.equals(value) ? "" : shown(old, full) + "->")
                  + shown(value, full));
        });
    return String.join(" ", parts);
  }

  private static String shown(JsonNode value, boolean full) {
    String text = value.toString();
    return full || text.codePointCount(0, text.length()) <= SHORT_VALUE
        ? text
        : text.substring(0, text.offsetByCodePoints(0, SHORT_VALUE)) + "...";
  }
}
