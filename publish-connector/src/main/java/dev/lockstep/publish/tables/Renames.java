package dev.lockstep.publish.tables;

import dev.lockstep.common.ddl.Statement.TableDdl.Rename;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.ShadowTables;
import dev.lockstep.common.table.TableId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a rename does to the tables' states. A topic goes with a name, and rows with a table. */
final class Renames {
  private Renames() {}

  /** Where each table ends up. No row changes under a name that lasts only within the statement. */
  static List<Rename> net(List<Rename> steps) {
    Map<TableId, TableId> origins = new LinkedHashMap<>();
    for (Rename step : steps) {
      origins.put(step.to(), Objects.requireNonNullElse(origins.remove(step.from()), step.from()));
    }
    return origins.entrySet().stream()
        .map(origin -> new Rename(origin.getValue(), origin.getKey()))
        .toList();
  }

  /** Whether an online schema change uses the first name for a copy of the second's rows. */
  static boolean isShadow(TableId name, TableId original) {
    return ShadowTables.withOriginals(name).indexOf(original) > 0;
  }

  /**
   * The state under the new name. Rows that are published already are not published again, so that
   * an online schema change costs no copy. An unfinished copy starts over.
   *
   * @param moved the state under the old name; null if there was none
   * @param former the state that the new name had; null if it had none
   * @param copies whether the rows of a table that is new to the publisher are wanted
   */
  static PublishedTable heir(
      Rename move,
      @Nullable PublishedTable moved,
      @Nullable PublishedTable former,
      boolean copies,
      Position here) {
    if (former != null && former.missed() == Missed.RENAMED_OUT) {
      // That table only passed through this name, and left nothing in its topic.
      former = null;
    }
    PublishedTable sameRows = former != null && isShadow(move.from(), move.to()) ? former : moved;
    boolean copying = sameRows == null ? copies : sameRows.copy() != null;
    boolean begun = (moved != null && moved.begun()) || (former != null && former.begun());
    Missed missed = former == null ? null : former.missed();
    PublishedTable described = moved == null ? sameRows : moved;
    return (described == null ? PublishedTable.undescribed(move.to(), null) : described)
        .altered(move.to())
        .with(copying ? PublishedTable.Copy.from(here, begun) : null)
        .missing(missed == null && moved != null ? moved.missed() : missed);
  }
}
