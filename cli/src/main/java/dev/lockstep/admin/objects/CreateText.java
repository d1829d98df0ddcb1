package dev.lockstep.admin.objects;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.ClientCharset;
import dev.lockstep.common.sql.Lexer;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Collation;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * What SHOW CREATE prints for a stored object.
 *
 * @param bytes one char for each byte in the charset of the client that created the object
 */
record CreateText(String bytes, String charset, String sqlMode) {
  private static final String[] BEFORE_OBJECT = {
    "FROM", "JOIN", "INTO", "UPDATE", "TABLE", "EXISTS", "CALL"
  };

  private TokenSpan tokens() {
    boolean escapes = !sqlMode.contains("NO_BACKSLASH_ESCAPES");
    String lexable = new ClientCharset(charset).lexable(raw(), escapes);
    return TokenSpan.of(
        lexable,
        Lexer.tokens(lexable, sqlMode.contains("ANSI_QUOTES"), escapes, Integer.MAX_VALUE));
  }

  byte[] raw() {
    return bytes.getBytes(StandardCharsets.ISO_8859_1);
  }

  boolean isSameAs(CreateText other) {
    return sqlMode.equals(other.sqlMode)
        && Collation.modern(charset).equals(Collation.modern(other.charset))
        && words().equals(other.words());
  }

  private List<String> words() {
    return tokens().tokens().stream().map(Token::value).toList();
  }

  CreateText orReplace() {
    return with(bytes.replaceFirst("^CREATE", "CREATE OR REPLACE"));
  }

  /** This event's text, with DISABLE in place of its status. */
  CreateText disabled() {
    TokenSpan all = tokens();
    int status = all.find("PRESERVE") + 1;
    int last = all.at(status + 1, "ON") ? status + 2 : status;
    return with(
        bytes.substring(0, all.get(status).start())
            + "DISABLE"
            + bytes.substring(all.get(last).end()));
  }

  /**
   * In {@code a.b}, {@code a} may also be a table or an alias. It is taken for a database if {@code
   * b} is one of its objects, or if only a database can stand there, as after FROM.
   */
  CreateText renamed(Map<String, String> databases, NameCase names, Predicate<TableId> exists) {
    TokenSpan all = tokens();
    StringBuilder edited = new StringBuilder(bytes);
    for (int i = all.size() - 3; i >= 0; i--) {
      if (!all.isName(i) || !all.at(i + 1, ".") || all.isAny(i - 1, ".", "@")) {
        continue;
      }
      String database = names.fold(decoded(all.get(i)));
      String to = databases.get(database);
      if (to != null
          && (all.at(i + 3, ".")
              || all.isAny(i - 1, BEFORE_OBJECT)
              || exists.test(new TableId(database, decoded(all.get(i + 2)))))) {
        byte[] name =
            new ClientCharset(charset)
                .encode(Names.quote(to))
                .orElseThrow(
                    () ->
                        new Refusal(
                            "Database %s cannot be named in a definition whose character set is %s. Choose another name in database.rename."
                                .formatted(Names.quote(to), charset)));
        edited.replace(
            all.get(i).start(), all.get(i).end(), new String(name, StandardCharsets.ISO_8859_1));
      }
    }
    return with(edited.toString());
  }

  /**
   * Whether a string literal, such as a statement for PREPARE, seems to name an object of this
   * database.
   */
  boolean quotes(String database) {
    return tokens().tokens().stream()
        .filter(token -> token.kind() == Token.Kind.STRING)
        .map(this::decoded)
        .anyMatch(
            text -> text.contains(database + ".") || text.contains(Names.quote(database) + "."));
  }

  private String decoded(Token token) {
    return new ClientCharset(charset).decode(token.value()).orElse("");
  }

  private CreateText with(String other) {
    return new CreateText(other, charset, sqlMode);
  }
}
