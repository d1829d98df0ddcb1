package dev.lockstep.common.table;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The tables by which pt-online-schema-change, gh-ost and Spirit rebuild another. They hold that
 * table's rows.
 */
public final class ShadowTables {
  private static final Pattern NAME =
      Pattern.compile(
          "(?s)(_+)(.+?)(?:_[0-9]{14}|_[0-9]{8}_[0-9]{6})?_(?:new|old|gho|del)(?:_[0-9]{8}_[0-9]{6})?");

  private ShadowTables() {}

  /** The table itself, and then those whose shadow it may be. */
  public static List<TableId> withOriginals(TableId table) {
    List<TableId> names = new ArrayList<>(List.of(table));
    Matcher shadow = NAME.matcher(table.name());
    for (int kept = 0; shadow.matches() && kept < shadow.group(1).length(); kept++) {
      names.add(new TableId(table.database(), "_".repeat(kept) + shadow.group(2)));
    }
    return names;
  }
}
