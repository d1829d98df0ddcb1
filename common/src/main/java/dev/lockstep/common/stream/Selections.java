package dev.lockstep.common.stream;

import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Moves a {@link Selection} along the stream, for the sink and the publisher alike. */
public final class Selections {
  private Selections() {}

  /**
   * The selection after a message.
   *
   * @param isNew whether the reader has not seen a table of this name before
   */
  public static Selection after(Selection selection, Message message, Predicate<TableId> isNew) {
    if (selection.isWhole()) {
      return selection;
    } else if (message instanceof Message.Ddl ddl) {
      return selection.after(ddl.statement());
    } else if (message instanceof Message.Columns logged) {
      return selection.seeing(logged.table(), logged.layout().layout(logged.table()).names());
    } else if (message instanceof Message.Schemas schemas) {
      List<TableDefinition> definitions = schemas.definitions();
      if (schemas.earlyAt() != null) {
        // These are the definitions after the backlog, and not those at this point.
        return selection
            .learning(
                definitions.stream()
                    .collect(Collectors.toMap(TableDefinition::id, TableDefinition::columnNames)))
            .deriving(definitions);
      }
      Set<TableId> unread = schemas.unread();
      return schemas.complete()
          ? selection
              .knowingOf(unread)
              .seeingAll(
                  definitions, id -> unread.contains(id) || !schemas.scope().matches(id), isNew)
          : selection.seeing(definitions);
    }
    return selection;
  }
}
