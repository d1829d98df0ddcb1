package dev.lockstep.sink.schema;

import dev.lockstep.common.table.DatabaseRename;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableFilter;
import dev.lockstep.common.wire.Json;
import java.util.List;
import java.util.TreeMap;

/** Which of the source's tables this sink takes, and under what names. */
public record Selection(TableFilter filter, DatabaseRename rename) {

  /** With names as such a target spells them. */
  Selection on(NameCase target) {
    return new Selection(filter, new DatabaseRename(rename.names(), target));
  }

  /** Changes exactly when the selection does. */
  public String signature() {
    return Json.write(List.of(filter, new TreeMap<>(rename.names())));
  }
}
