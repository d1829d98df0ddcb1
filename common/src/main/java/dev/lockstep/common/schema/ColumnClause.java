package dev.lockstep.common.schema;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column of a CREATE TABLE.
 *
 * @param collation null for a type without a character set
 * @param ownCharset whether the clause names its character set rather than inherit the table's
 * @param attributes what follows the type and the collation, in order, by its first keyword
 */
public record ColumnClause(
    String name,
    TokenSpan type,
    @Nullable Collation collation,
    boolean ownCharset,
    Map<String, TokenSpan> attributes) {

  public static final String GENERATED = "GENERATED";
  public static final String NOT_NULL = "NOT";
  public static final String DEFAULT = "DEFAULT";
  public static final String ON_UPDATE = "ON";
  public static final String AUTO_INCREMENT = "AUTO_INCREMENT";
  public static final String INVISIBLE = "INVISIBLE";
  public static final String SRID = "SRID";

  private static final List<String> KEPT =
      List.of(
          GENERATED,
          NOT_NULL,
          "NULL",
          DEFAULT,
          ON_UPDATE,
          AUTO_INCREMENT,
          INVISIBLE,
          SRID,
          "COMMENT");
  private static final List<String> STORAGE =
      List.of("COLUMN_FORMAT", "STORAGE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE");
  private static final List<String> TEXT_TYPES =
      List.of("char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set");

  static ColumnClause parse(
      TokenSpan clause, @Nullable Collation inherited, Function<String, Collation> primary) {
    int next = 1;
    while (next < clause.size()
        && !clause.at(next, "CHARACTER", "SET")
        && !clause.at(next, "COLLATE")
        && !startsAttribute(clause, next)) {
      next = clause.skip(next);
    }
    TokenSpan type = clause.slice(1, next);
    Collation collation = TEXT_TYPES.stream().anyMatch(type.get(0)::is) ? inherited : null;
    boolean ownCharset = clause.at(next, "CHARACTER", "SET");
    if (ownCharset) {
      next += 3;
      if (!clause.at(next, "COLLATE")) {
        collation = primary.apply(clause.word(next - 1));
      }
    }
    if (clause.at(next, "COLLATE")) {
      collation = Collation.named(clause.word(next + 1));
      ownCharset |= !collation.equals(inherited);
      next += 2;
    }
    return new ColumnClause(
        clause.get(0).value(), type, collation, ownCharset, attributes(clause.from(next)));
  }

  private static Map<String, TokenSpan> attributes(TokenSpan rest) {
    Map<String, TokenSpan> attributes = new LinkedHashMap<>();
    int start = 0;
    while (start < rest.size()) {
      int end = start + 1;
      while (end < rest.size() && !startsAttribute(rest, end)) {
        end = rest.skip(end);
      }
      String keyword = rest.get(start).value().toUpperCase(Locale.ROOT);
      if (!STORAGE.contains(keyword) && !rest.at(start, "NOT", "SECONDARY")) {
        attributes.put(keyword, rest.slice(start, end));
      }
      start = end;
    }
    return attributes;
  }

  private static boolean startsAttribute(TokenSpan clause, int index) {
    return !clause.at(index - 1, "NOT", "NULL")
        && !clause.at(index - 1, "DEFAULT", "NULL")
        && Stream.concat(KEPT.stream(), STORAGE.stream()).anyMatch(clause.get(index)::is);
  }

  public boolean has(String attribute) {
    return attributes.containsKey(attribute);
  }

  public boolean isVirtual() {
    TokenSpan generation = attributes.get(GENERATED);
    return generation != null && generation.find("STORED") < 0;
  }

  /** Whether its generation or its default is an expression that names the other column. */
  public boolean isComputedFrom(String other) {
    return Stream.of(GENERATED, DEFAULT)
        .map(attributes::get)
        .anyMatch(
            value ->
                value != null
                    && value.find("(") >= 0
                    && value.inside(value.find("(")).usesColumn(other));
  }

  public ColumnClause withType(TokenSpan other) {
    return new ColumnClause(name, other, collation, ownCharset, attributes);
  }

  public ColumnClause with(String attribute, TokenSpan value) {
    Map<String, TokenSpan> changed = new LinkedHashMap<>(attributes);
    changed.put(attribute, value);
    return new ColumnClause(name, type, collation, ownCharset, changed);
  }

  public ColumnDefinition definition() {
    return new ColumnDefinition(
        name,
        type.toString(),
        collation == null || collation.equals(Collation.BINARY) ? null : collation.toString(),
        !has(NOT_NULL),
        has(GENERATED),
        has(AUTO_INCREMENT),
        has(ON_UPDATE));
  }

  /** The clause; with {@code standalone}, one that means the same in any table. */
  public String sql(boolean standalone) {
    StringJoiner sql = new StringJoiner(" ").add(Names.quote(name)).add(type.toString());
    if (collation != null && (standalone || ownCharset)) {
      sql.add("CHARACTER SET " + collation.charset() + " COLLATE " + collation);
    }
    attributes.values().forEach(attribute -> sql.add(attribute.toString()));
    if (has(AUTO_INCREMENT) && !has(NOT_NULL) && !has("NULL")) {
      // The server prints no NULL here, although AUTO_INCREMENT alone means NOT NULL.
      sql.add("NULL");
    }
    return sql.toString();
  }
}
