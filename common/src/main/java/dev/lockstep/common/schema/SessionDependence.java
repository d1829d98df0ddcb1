package dev.lockstep.common.schema;

import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What in a table's expressions depends on the session that writes a row. In doubt, an expression
 * counts as dependent.
 *
 * @param columns the positions of the stored generated columns that depend on the session, except
 *     JSON ones
 * @param timestamps the positions of the TIMESTAMP columns
 * @param zoneMayVary whether such a column or a CHECK depends on the time zone, and no index does.
 *     An index on a virtual column finds its entries again only in the zone that wrote them.
 * @param byMode the positions of the stored generated columns that depend on sql_mode, also in a
 *     table without a key
 */
public record SessionDependence(
    List<Integer> columns, List<Integer> timestamps, boolean zoneMayVary, List<Integer> byMode) {
  private static final SessionDependence NONE =
      new SessionDependence(List.of(), List.of(), false, List.of());

  /** The functions that read a session variable, as division does too. */
  private static final List<String> FUNCTIONS =
      List.of("WEEK", "DAYNAME", "MONTHNAME", "DATE_FORMAT");

  /**
   * Functions and types by which a value can become an invalid date, a zero one or a rounded time.
   */
  private static final Pattern TEMPORAL =
      Pattern.compile(
          "(?i).*(date|time|day|week|month|quarter|year|hour|minute|second|interval).*");

  public static SessionDependence of(TableDefinition definition) {
    CreateTable table = CreateTableParser.parse(definition);
    if (table.checks().isEmpty()
        && definition.columns().stream().noneMatch(ColumnDefinition::generated)) {
      return NONE;
    }
    List<Integer> byMode = dependOnMode(table);
    if (definition.key().isEmpty()) {
      return new SessionDependence(List.of(), List.of(), false, byMode);
    }
    List<String> zoned = new ArrayList<>(List.of("FROM_UNIXTIME"));
    List<Integer> timestamps = new ArrayList<>();
    for (int i = 0; i < table.columns().size(); i++) {
      if (table.columns().get(i).type().at(0, "timestamp")) {
        timestamps.add(i);
        zoned.add(table.columns().get(i).name());
      }
    }
    List<String> otherwise = new ArrayList<>(FUNCTIONS);
    List<Integer> columns = new ArrayList<>();
    boolean zoneMatters = false;
    boolean zoneIndexed = false;
    for (int i = 0; i < table.columns().size(); i++) {
      ColumnClause column = table.columns().get(i);
      TokenSpan expression = column.attributes().get(ColumnClause.GENERATED);
      if (expression == null) {
        continue;
      }
      boolean byZone = timestamps.contains(i) || mentions(expression, zoned);
      boolean byOther =
          mentions(expression, otherwise) || expression.tokens().stream().anyMatch(t -> t.is("/"));
      if (column.isVirtual()) {
        if (byZone) {
          zoned.add(column.name());
          zoneIndexed |= table.indexes().stream().anyMatch(index -> index.mentions(column.name()));
        }
        if (byOther) {
          otherwise.add(column.name());
        }
      } else if ((byZone || byOther || byMode.contains(i)) && !column.type().at(0, "json")) {
        columns.add(i);
        zoneMatters |= byZone;
      }
    }
    zoneMatters |= table.checks().stream().anyMatch(check -> mentions(check.condition(), zoned));
    zoneIndexed |=
        table.indexes().stream()
            .flatMap(index -> index.parts().stream())
            .anyMatch(part -> part.at(0, "(") && mentions(part, zoned));
    return new SessionDependence(columns, timestamps, zoneMatters && !zoneIndexed, byMode);
  }

  /** Finds the stored columns that sql_mode can change through dates, fractions or padding. */
  private static List<Integer> dependOnMode(CreateTable table) {
    List<String> sensitive = new ArrayList<>();

    for (ColumnClause column : table.columns()) {
      if (column.type().at(0, "char")) {
        sensitive.add(column.name());
      }
    }
    List<Integer> stored = new ArrayList<>();
    for (int i = 0; i < table.columns().size(); i++) {
      ColumnClause column = table.columns().get(i);
      TokenSpan expression = column.attributes().get(ColumnClause.GENERATED);
      if (expression != null
          && (isTemporal(column.type())
              || isTemporal(expression)
              || mentions(expression, sensitive))) {
        sensitive.add(column.name());
        if (!column.isVirtual() && !column.type().at(0, "json")) {
          stored.add(i);
        }
      }
    }
    return stored;
  }

  private static boolean isTemporal(TokenSpan span) {
    return span.tokens().stream()
        .anyMatch(
            token -> token.kind() == Token.Kind.WORD && TEMPORAL.matcher(token.value()).matches());
  }

  private static boolean mentions(TokenSpan expression, List<String> names) {
    return names.stream().anyMatch(expression::mentions);
  }

  /**
   * Whether written rows must be read back. A table without a key is not, since that would take a
   * scan for each row.
   */
  public boolean any() {
    return zoneMayVary || !columns.isEmpty();
  }
}
