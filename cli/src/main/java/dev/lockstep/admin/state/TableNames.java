package dev.lockstep.admin.state;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.state.TableStatus;
import java.util.List;

/** The tables that an operator has named. An empty list stands for all tables. */
public record TableNames(List<String> typed) {
  public boolean select(TableStatus table) {
    return typed.isEmpty() || typed.stream().anyMatch(table::answersTo);
  }

  /** Throws unless each name means exactly one of the source's tables. */
  public void requireEachAmong(List<TableStatus> tables) {
    for (String name : typed) {
      List<String> meant =
          tables.stream()
              .filter(table -> table.answersTo(name))
              .map(table -> table.source().dotted())
              .distinct()
              .toList();
      if (meant.isEmpty()) {
        throw Failure.invalid("No sink replicates a table '%s'. lockstep status lists them.", name);
      } else if (meant.size() > 1) {
        throw Failure.invalid("'%s' could be any of %s. Name its database too.", name, meant);
      }
    }
  }
}
