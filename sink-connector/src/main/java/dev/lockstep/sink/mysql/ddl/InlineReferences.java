package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.TokenEdits;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import java.util.function.Function;

/**
 * Gives a REFERENCES clause in a column's definition the effect that it had on the source. MySQL 8
 * ignores the clause, and later versions make a foreign key of it.
 */
final class InlineReferences {
  private static final int FIRST_TO_ENFORCE = 9;

  private final StatementText text;
  private final TokenEdits edits;
  private final Function<String, byte[]> encoder;
  private final boolean sourceEnforces;

  /** {@code encoder} gives SQL in the statement's charset. */
  InlineReferences(StatementText text, TokenEdits edits, Function<String, byte[]> encoder) {
    this.text = text;
    this.edits = edits;
    this.encoder = encoder;
    this.sourceEnforces = text.origin().serverVersion() / 10_000 >= FIRST_TO_ENFORCE;
  }

  void adapt(ParsedDdl parsed, int targetMajorVersion) {
    if (sourceEnforces == (targetMajorVersion >= FIRST_TO_ENFORCE)) {
      return;
    }
    parsed.definitions().forEach(definition -> adapt(definition, ""));
    for (TokenSpan clause : parsed.alterations()) {
      String verb = ParsedDdl.object(clause).at(0, "(") ? "" : "ADD ";
      ParsedDdl.added(clause).forEach(definition -> adapt(definition, verb));
    }
  }

  /**
   * @param verb what a foreign key begins with, in the list that holds this definition
   */
  private void adapt(TokenSpan definition, String verb) {
    int start = definition.find("REFERENCES");
    if (start < 0 || definition.find("FOREIGN", "KEY") >= 0) {
      return;
    }
    int afterParent = start + (definition.at(start + 2, ".") ? 4 : 2);
    int end =
        definition
            .outermost()
            .filter(i -> i >= afterParent && definition.isAny(i, "FIRST", "AFTER"))
            .findFirst()
            .orElse(definition.size());
    // MySQL 8 needs the parent's columns. Without them, the key is added from the source's
    // definition.
    if (!sourceEnforces || !definition.at(afterParent, "(")) {
      edits.remove(definition, start, end);
      return;
    }
    String place =
        definition.at(end, "AFTER")
            ? "AFTER " + name(definition, end + 1)
            : definition.keyword(end);
    edits.remove(definition, end, definition.size());
    int at = definition.offset() + start;
    edits.replace(
        at,
        at + 1,
        encoder.apply(
            place + ", " + verb + "FOREIGN KEY (" + name(definition, 0) + ") REFERENCES"));
  }

  private String name(TokenSpan definition, int index) {
    return Names.quote(text.name(definition, index));
  }
}
