package dev.lockstep.admin.objects;

import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Turns a piece of a program into statements for PREPARE, which resolves every name and runs
 * nothing. Variables and the columns of NEW and OLD become parameters.
 */
final class Probe {
  /** Gives the database that has a stand-in for an object, if the object needs one. */
  interface StandIns {
    StandIns NONE = (kind, id) -> Optional.empty();

    Optional<String> databaseOf(Reference.Kind kind, TableId id);
  }

  private final StoredObject object;
  private final Program program;
  private final boolean expression;
  private final TokenSpan tokens;
  private final List<Reference> references;
  private final String[] texts;

  Probe(StoredObject object, Program program, Program.Piece piece, StandIns standIns) {
    this.object = object;
    this.program = program;
    expression = piece.expression();
    tokens = piece.tokens();
    references = Reference.in(tokens);
    texts =
        tokens.indexes().mapToObj(i -> tokens.slice(i, i + 1).toString()).toArray(String[]::new);
    replaceVariables();
    removeInto();
    redirect(standIns);
  }

  /** The piece as one statement. */
  String whole() {
    return (expression ? "DO " : "") + text(0, tokens.size());
  }

  /** A statement for each table and routine alone, for a piece that fails as a whole. */
  List<String> parts() {
    List<String> parts = new ArrayList<>();
    for (Reference reference : references) {
      String name = text(reference.at(), reference.name() + 1);
      parts.add(
          switch (reference.kind()) {
            case TABLE -> "SELECT 1 FROM " + name;
            case FUNCTION -> "DO " + name + "()";
            case PROCEDURE -> "CALL " + name;
          });
    }
    return parts;
  }

  /** Whether PREPARE would accept the piece without looking at its names. */
  boolean isOpaque() {
    return tokens.at(0, "TRUNCATE") && !expression;
  }

  private void replaceVariables() {
    Set<Integer> others = new HashSet<>();
    references.forEach(reference -> others.add(reference.at()));
    addAssignedColumns(others);
    Set<Integer> columns = tokens.columns().boxed().collect(Collectors.toSet());
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.isAny(i - 1, ".", "@") || !tokens.isName(i) || others.contains(i)) {
        continue;
      }
      if (isRow(i)) {
        replace(i, i + 3, "?");
      } else if (program.declares(tokens.get(i).value()) && isOperand(i, columns)) {
        replace(i, i + 1, "?");
      }
    }
  }

  private boolean isRow(int i) {
    String name = tokens.get(i).value();
    return object.kind() == StoredObject.Kind.TRIGGER
        && tokens.at(i + 1, ".")
        && !tokens.at(i + 3, ".")
        && (name.equalsIgnoreCase("NEW") || name.equalsIgnoreCase("OLD"));
  }

  /** A variable may share its name with an alias, a type or a unit of time. */
  private boolean isOperand(int i, Set<Integer> columns) {
    return columns.contains(i)
        ? !tokens.at(i - 1, "AS") && !tokens.at(i - 2, "USING", "(")
        : tokens.isAny(
                i - 1, "SELECT", "DISTINCT", "WHERE", "HAVING", "ON", "LIMIT", "OFFSET", "DO")
            && !tokens.isAny(i + 1, "(", ".");
  }

  /** The columns that a statement writes are columns even if variables have their names. */
  private void addAssignedColumns(Set<Integer> columns) {
    if (tokens.isAny(0, "INSERT", "REPLACE") && !expression && !references.isEmpty()) {
      int open = references.get(0).name() + 1;
      if (tokens.at(open, "(") && !tokens.isAny(open + 1, "SELECT", "WITH", "(")) {
        tokens.inside(open).indexes().forEach(i -> columns.add(open + 1 + i));
      }
    }
    boolean assigning = false;
    for (int i : tokens.outermost().toArray()) {
      assigning |= tokens.at(i - 1, "SET") || tokens.at(i - 2, "KEY", "UPDATE");
      if (assigning && tokens.isAny(i - 1, "SET", "UPDATE", ",") && tokens.isAny(i + 1, "=", ":")) {
        columns.add(i);
      }
    }
  }

  private void removeInto() {
    for (int i = 0; i < tokens.size(); i++) {
      int into = i;
      boolean ofInsert = references.stream().anyMatch(reference -> reference.at() == into + 1);
      if (tokens.at(i, "INTO") && !ofInsert && !tokens.isAny(i + 1, "OUTFILE", "DUMPFILE")) {
        // A user variable's name may have dots in it.
        int end = i;
        do {
          end += tokens.at(end + 1, "@") ? 3 : 2;
        } while (tokens.isAny(end, ",", "."));
        replace(i, end, "");
      }
    }
  }

  private void redirect(StandIns standIns) {
    for (Reference reference : references) {
      int at = reference.at();
      standIns
          .databaseOf(reference.kind(), reference.id(tokens, object.id().database()))
          .map(Names::quote)
          .ifPresent(to -> texts[at] = reference.qualified() ? to : to + "." + texts[at]);
    }
    for (int i = 0; i + 4 < tokens.size(); i++) {
      int at = i;
      if (tokens.at(i + 1, ".") && tokens.at(i + 3, ".")) {
        TableId table = new TableId(tokens.get(i).value(), tokens.get(i + 2).value());
        standIns
            .databaseOf(Reference.Kind.TABLE, table)
            .ifPresent(to -> texts[at] = Names.quote(to));
      }
    }
  }

  private void replace(int from, int to, String text) {
    for (int i = from; i < Math.min(to, texts.length); i++) {
      texts[i] = i == from ? " " + text + " " : "";
    }
  }

  private String text(int from, int to) {
    StringBuilder text = new StringBuilder();
    for (int i = from; i < to; i++) {
      boolean apart = i > from && tokens.get(i - 1).end() < tokens.get(i).start();
      text.append(apart ? " " : "").append(texts[i]);
    }
    return text.toString();
  }
}
