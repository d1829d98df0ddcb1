package dev.lockstep.common.table;

import java.util.ArrayList;
import java.util.List;

/** A key's columns, types and order as text. A remembered key means nothing once that changes. */
public final class KeySignature {
  private KeySignature() {}

  public static String of(TableDefinition definition) {
    Layout layout = Layout.of(definition);
    List<String> parts = new ArrayList<>();
    for (int i = 0; i < definition.key().size(); i++) {
      KeyPart part = definition.key().get(i);
      parts.add(
          part.column()
              + ' '
              + layout.columns().get(layout.key().get(i)).type().signature()
              + (part.descending() ? " desc" : ""));
    }
    return String.join(", ", parts);
  }
}
