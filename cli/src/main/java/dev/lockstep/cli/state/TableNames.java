package dev.lockstep.cli.state;

import dev.lockstep.cli.io.Exit;
import dev.lockstep.cli.io.Failure;
import java.util.List;

/** The tables that a command line names. None stands for all. */
public record TableNames(List<String> typed) {
  public boolean select(TableState table) {
    return typed.isEmpty() || typed.stream().anyMatch(table::answersTo);
  }

  /** Throws unless each name means exactly one of the source's tables. */
  public void requireEachAmong(List<TableState> tables) {
    for (String name : typed) {
      List<String> meant =
          tables.stream()
              .filter(table -> table.answersTo(name))
              .map(table -> table.source().dotted())
              .distinct()
              .toList();
      if (meant.isEmpty()) {
        throw new Failure(
            Exit.USAGE, "No sink replicates a table '%s'. lockstep status lists them.", name);
      } else if (meant.size() > 1) {
        throw new Failure(
            Exit.USAGE, "'%s' could be any of %s. Name its database too.", name, meant);
      }
    }
  }
}
