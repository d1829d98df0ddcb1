package dev.lockstep.sink.mysql.ddl;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.ddl.Statement;
import dev.lockstep.common.ddl.StatementText;
import dev.lockstep.common.ddl.StatementText.TableName;
import dev.lockstep.common.ddl.Statements;
import dev.lockstep.common.ddl.TokenEdits;
import dev.lockstep.common.schema.ConstraintNames;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The statement that a target runs, in the charset of the original. */
final class ReplayText {
  private final StatementText text;
  private final ParsedDdl parsed;
  private final RenameRules rename;
  private final TokenEdits edits;
  private final TableId table;
  private @Nullable String defaultDatabase;

  /** {@code constraints} are those of the table's database on the target. */
  ReplayText(
      ParsedDdl parsed,
      RenameRules rename,
      ConstraintNames constraints,
      @Nullable String databaseCollation,
      int targetMajorVersion) {
    this.text = parsed.text();
    this.parsed = parsed;
    this.rename = rename;
    this.edits = new TokenEdits(text);
    this.table = parsed.ddl().tables().get(0);
    parsed.names().forEach(this::qualify);
    parsed.parents().forEach(this::renameParent);
    renameConstraints(constraints);
    unqualifyColumns();
    new InlineReferences(text, edits, this::encoded).adapt(parsed, targetMajorVersion);
    TokenSpan clauses = parsed.clauses();
    clauses
        .outermost()
        .filter(i -> clauses.at(i, "START", "TRANSACTION"))
        .forEach(i -> edits.remove(clauses, i, i + 2));
    LocalClauses.remove(text, clauses, edits);
    inheritCollation(databaseCollation);
  }

  /**
   * Removing a clause from malformed text can form a different statement, so the result is parsed
   * again and must name the same tables.
   */
  byte[] bytes() {
    byte[] bytes = edits.bytes();
    List<String> expected =
        parsed.names().stream()
            .map(name -> text.stored(rename.apply(name.id()).toString()))
            .toList();
    if (!expected.equals(tablesIn(bytes))) {
      throw forged("it is not a statement that MySQL accepts");
    }
    return bytes;
  }

  private List<String> tablesIn(byte[] bytes) {
    try {
      StatementText result = text.with(bytes, Objects.requireNonNullElse(defaultDatabase, ""));
      return Statements.classify(result) instanceof Statement.TableDdl
          ? ParsedDdl.of(result).names().stream().map(name -> name.id().toString()).toList()
          : List.of();
    } catch (MalformedSql malformed) {
      return List.of();
    }
  }

  /** The database to select first, where the statement's charset cannot spell its name. */
  @Nullable String defaultDatabase() {
    return defaultDatabase;
  }

  private void renameParent(TableName parent) {
    TableId target = rename.apply(parent.id());
    if (parent.isQualified() || !target.database().equals(rename.apply(table).database())) {
      qualify(parent);
    } else {
      // The server looks in the child's database, whatever the session's is.
      write(parent, Names.quote(target.name()));
    }
  }

  private void renameConstraints(ConstraintNames constraints) {
    TokenSpan all = text.all();
    TableId target = rename.apply(table);
    parsed
        .keysReferredTo()
        .filter(i -> !all.isAny(i - 1, "INDEX", "KEY") || all.at(i - 2, "FOREIGN"))
        .forEach(i -> respell(i, name -> constraints.find(target, name).orElse(name)));
    all.indexes()
        .filter(i -> all.at(i - 1, "CONSTRAINT") && all.isAny(i + 1, "CHECK", "FOREIGN"))
        .forEach(i -> respell(i, name -> constraints.claim(target, name)));
  }

  private void respell(int constraint, UnaryOperator<String> onTarget) {
    String name = text.name(constraint);
    String respelled = onTarget.apply(Names.respelled(name, table, rename.apply(table)));
    if (!respelled.equals(name)) {
      edits.replace(constraint, constraint + 1, encoded(Names.quote(respelled)));
    }
  }

  /** A column can only be the table's own, so it needs neither database nor table before it. */
  private void unqualifyColumns() {
    TokenSpan all = text.all();
    all.indexes()
        .filter(i -> all.isName(i) && all.at(i + 1, ".") && all.at(i + 3, ".") && all.isName(i + 4))
        .forEach(i -> edits.remove(all, i, i + 4));
  }

  private void qualify(TableName name) {
    TableId target = rename.apply(name.id());
    if (text.charset().encode(target.database()).isPresent()) {
      write(name, target.toString());
    } else if (name.id().database().equals(table.database())
        && parsed.ddl().tables().stream().allMatch(t -> t.database().equals(table.database()))) {
      defaultDatabase = target.database();
      write(name, Names.quote(target.name()));
    } else {
      throw unspellable(target.toString());
    }
  }

  private void write(TableName name, String sql) {
    edits.replace(name.from(), name.to(), encoded(sql));
  }

  private byte[] encoded(String sql) {
    return text.charset().encode(sql).orElseThrow(() -> unspellable(sql));
  }

  private Refusal forged(String why) {
    return new Refusal(
        "Cannot replay DDL on %s: %s. Check that only a Lockstep source writes to the topic."
            .formatted(table, why));
  }

  private Refusal unspellable(String name) {
    return new Refusal(
        ("Cannot replay DDL on %s: it was sent in charset %s, which cannot spell %s. Give that"
                + " database an ASCII name with database.rename.")
            .formatted(table, text.charset().name(), name));
  }

  /**
   * Makes explicit the collation that the table inherited from its database on the source, since
   * the target database's default may differ.
   */
  private void inheritCollation(@Nullable String collation) {
    if (collation != null && !collation.matches("\\w+")) {
      throw forged("its record names no valid collation");
    }
    TokenSpan clauses = parsed.clauses();
    if (!parsed.definitions().isEmpty()) {
      if (collation != null
          && clauses
              .outermost()
              .noneMatch(i -> clauses.isAny(i, "CHARSET", "CHARACTER", "CHAR", "COLLATE"))) {
        edits.insertBefore(clauses, " COLLATE=" + Names.quote(collation) + " ");
      }
      return;
    }
    for (TokenSpan clause : clauses.items()) {
      int at = clause.at(2, "CHARSET") ? 3 : 4;
      if (!clause.at(0, "CONVERT", "TO") || !clause.at(at, "DEFAULT")) {
        continue;
      }
      if (clause.at(at + 1, "COLLATE") && at + 2 < clause.size()) {
        edits.replace(clause, at, charsetOf(clause.get(at + 2).value()));
      } else if (collation != null) {
        edits.replace(clause, at, charsetOf(collation) + " COLLATE " + Names.quote(collation));
      }
    }
  }

  private static String charsetOf(String collation) {
    return Names.quote(collation.replaceFirst("(?s)[^A-Za-z0-9].*", ""));
  }
}
