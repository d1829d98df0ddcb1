package dev.lockstep.sink.tables;

import java.util.List;

/**
 * What the target's owner has added to a table, beside the indexes in its {@link Shaping}. Its
 * components' names are part of the format.
 *
 * @param indexesToRestore the clauses of the owner's indexes, while the table is being rebuilt
 */
public record OwnParts(List<String> columns, List<String> indexesToRestore) {
  static final OwnParts NONE = new OwnParts(List.of(), List.of());
}
