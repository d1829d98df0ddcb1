package dev.lockstep.sink.config;

import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.wire.Json;
import java.util.List;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Which of the source's tables this sink takes, and under what names. */
public record TableSelection(TableFilter filter, DatabaseRename rename) {
  private static final Logger LOG = LoggerFactory.getLogger(TableSelection.class);

  /**
   * Validation cannot find an unused rename, since only the stream names the source's databases.
   */
  public void warnOfUnusedRenames(TableFilter captured) {
    List<String> absent = rename.absentFrom(captured.databases());
    if (!absent.isEmpty()) {
      LOG.warn(
          "database.rename has no effect on {}, since the source replicates only {}. Check the"
              + " spelling and the letter case.",
          absent,
          captured.databases());
    }
  }

  /** This selection with target names folded as the target's lower_case_table_names requires. */
  public TableSelection on(NameCase target) {
    return new TableSelection(filter, new DatabaseRename(rename.names(), target));
  }

  /** Changes exactly when the selection does. */
  public String signature() {
    return Json.write(List.of(filter, new TreeMap<>(rename.names())));
  }
}
