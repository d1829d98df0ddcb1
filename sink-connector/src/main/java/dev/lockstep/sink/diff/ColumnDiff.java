package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.Canonical;
import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.sql.Token.Kind;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Compares two tables' columns and their order. */
final class ColumnDiff {
  private static final List<String> COUNTED =
      List.of(
          ColumnClause.GENERATED,
          ColumnClause.NOT_NULL,
          ColumnClause.DEFAULT,
          ColumnClause.ON_UPDATE,
          ColumnClause.AUTO_INCREMENT,
          ColumnClause.INVISIBLE,
          ColumnClause.SRID);

  private ColumnDiff() {}

  /** Returns the names of the columns that the fix drops, whether or not it adds them again. */
  static List<String> compare(CreateTable wanted, CreateTable actual, Findings findings) {
    List<String> dropped = new ArrayList<>();
    List<String> unplaced = new ArrayList<>();
    for (ColumnClause column : actual.columns()) {
      Optional<ColumnClause> counterpart = wanted.column(column.name());
      if (counterpart.isEmpty()) {
        findings.differ(Names.quote(column.name()) + " is not on the source");
      }
      // MySQL cannot alter a column to or from VIRTUAL.
      if (counterpart.isEmpty() || counterpart.get().isVirtual() != column.isVirtual()) {
        findings.fix("DROP COLUMN " + Names.quote(column.name()));
        dropped.add(column.name());
      } else {
        unplaced.add(column.name());
      }
    }
    String place = " FIRST";
    for (ColumnClause column : wanted.columns()) {
      String name = Names.quote(column.name());
      ColumnClause found = actual.column(column.name()).orElse(null);
      List<String> faults = found == null ? List.of("is missing") : faults(column, found);
      faults.forEach(fault -> findings.differ(name + " " + fault));
      if (found == null || dropped.contains(found.name())) {
        findings.fix("ADD COLUMN " + sql(column) + place);
      } else {
        boolean moved = unplaced.indexOf(found.name()) > 0;
        unplaced.remove(found.name());
        if (moved) {
          findings.differ(name + " is out of order");
        }
        if (moved || !faults.isEmpty()) {
          String verb =
              found.name().equals(column.name()) ? "MODIFY" : "CHANGE " + Names.quote(found.name());
          findings.fix(verb + " " + sql(column) + (moved ? place : ""));
        }
      }
      place = " AFTER " + name;
    }
    return dropped;
  }

  private static List<String> faults(ColumnClause wanted, ColumnClause actual) {
    List<String> faults = new ArrayList<>();
    if (!wanted.name().equals(actual.name())) {
      faults.add("is spelled " + Names.quote(actual.name()));
    }
    boolean sameType = Canonical.type(wanted.type()).equals(Canonical.type(actual.type()));
    if (!sameType) {
      faults.add("has type " + actual.type() + ", not " + wanted.type());
    }
    boolean bothText = wanted.collation() != null && actual.collation() != null;
    if ((sameType || bothText) && !Objects.equals(wanted.collation(), actual.collation())) {
      faults.add("has collation " + actual.collation() + ", not " + wanted.collation());
    }
    for (String keyword : COUNTED) {
      TokenSpan want = attribute(wanted, keyword);
      TokenSpan have = attribute(actual, keyword);
      if (want == null) {
        if (have != null) {
          faults.add("has " + have + ", unlike the source");
        }
      } else if (have == null) {
        faults.add("lacks " + want);
      } else if (!Canonical.of(want).equals(Canonical.of(have))) {
        faults.add("has " + have + ", not " + want);
      }
    }
    return faults;
  }

  /**
   * DEFAULT NULL counts as no default. After DROP DEFAULT a nullable column prints none, and no
   * CREATE TABLE can reproduce that.
   */
  private static @Nullable TokenSpan attribute(ColumnClause column, String keyword) {
    TokenSpan attribute = column.attributes().get(keyword);
    return attribute == null || attribute.at(0, "DEFAULT", "NULL") ? null : attribute;
  }

  /**
   * Adds +00:00 to a TIMESTAMP default: definitions are in UTC, but an operator may run the ALTER
   * in any time zone.
   */
  private static String sql(ColumnClause column) {
    TokenSpan clause = column.attributes().get(ColumnClause.DEFAULT);
    if (clause != null && column.type().at(0, "timestamp") && clause.get(1).kind() == Kind.STRING) {
      String time = clause.get(1).value();
      if (time.matches("[12][-\\d :.]+")) {
        return column
            .with(ColumnClause.DEFAULT, TokenSpan.of("DEFAULT '" + time + "+00:00'"))
            .sql(true);
      }
    }
    return column.sql(true);
  }
}
