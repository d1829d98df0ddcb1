package dev.lockstep.common.schema;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.ColumnDefinition;
import java.util.ArrayList;
import java.util.List;

/**
 * What in a table's expressions depends on the session that writes a row. In doubt, an expression
 * counts as dependent.
 *
 * @param columns the positions of the stored generated columns that depend on the session, except
 *     JSON ones
 * @param timestamps the positions of the TIMESTAMP columns
 * @param zoneMayVary whether such a column or a CHECK depends on the time zone, and no index does.
 *     An index on a virtual column finds its entries again only in the zone that wrote them.
 */
public record SessionDependence(
    List<Integer> columns, List<Integer> timestamps, boolean zoneMayVary) {
  private static final SessionDependence NONE = new SessionDependence(List.of(), List.of(), false);

  /** Besides division, these read a session variable. */
  private static final List<String> FUNCTIONS =
      List.of("WEEK", "DAYNAME", "MONTHNAME", "DATE_FORMAT");

  public static SessionDependence of(TableDefinition definition) {
    if (definition.key().isEmpty()) {
      return NONE;
    }
    CreateTable table = CreateTableParser.parse(definition);
    if (table.checks().isEmpty()
        && definition.columns().stream().noneMatch(ColumnDefinition::generated)) {
      return NONE;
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
      } else if ((byZone || byOther) && !column.type().at(0, "json")) {
        columns.add(i);
        zoneMatters |= byZone;
      }
    }
    zoneMatters |= table.checks().stream().anyMatch(check -> mentions(check.condition(), zoned));
    zoneIndexed |=
        table.indexes().stream()
            .flatMap(index -> index.parts().stream())
            .anyMatch(part -> part.at(0, "(") && mentions(part, zoned));
    return new SessionDependence(columns, timestamps, zoneMatters && !zoneIndexed);
  }

  private static boolean mentions(TokenSpan expression, List<String> names) {
    return names.stream().anyMatch(expression::mentions);
  }

  /** Always false for a table without a key, whose rows could be read back only by scanning it. */
  public boolean any() {
    return zoneMayVary || !columns.isEmpty();
  }
}
