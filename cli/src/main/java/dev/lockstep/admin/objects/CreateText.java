package dev.lockstep.admin.objects;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.ClientCharset;
import dev.lockstep.common.sql.Lexer;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.value.Collation;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/**
 * What SHOW CREATE prints for a stored object.
 *
 * @param bytes one char for each byte in the charset of the client that created the object
 */
record CreateText(String bytes, String charset, String sqlMode) {
  private TokenSpan tokens() {
    return lexed(new ClientCharset(charset).lexable(raw(), escapes()));
  }

  private TokenSpan lexed(String text) {
    return TokenSpan.of(
        text, Lexer.tokens(text, sqlMode.contains("ANSI_QUOTES"), escapes(), Integer.MAX_VALUE));
  }

  private boolean escapes() {
    return !sqlMode.contains("NO_BACKSLASH_ESCAPES");
  }

  byte[] raw() {
    return bytes.getBytes(StandardCharsets.ISO_8859_1);
  }

  boolean isSameAs(CreateText other) {
    return sqlMode.equals(other.sqlMode)
        && Collation.modern(charset).equals(Collation.modern(other.charset))
        && (bytes.equals(other.bytes) || words().equals(other.words()));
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

  /** The tokens in Unicode. A string that is no text in its character set is left empty. */
  TokenSpan readable() {
    TokenSpan all = tokens();
    ClientCharset client = new ClientCharset(charset);
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < all.size(); i++) {
      boolean apart = i > 0 && all.get(i - 1).end() < all.get(i).start();
      text.append(apart ? " " : "")
          .append(client.decode(all.slice(i, i + 1).toString()).orElse("''"));
    }
    return lexed(text.toString());
  }

  /** The account in the DEFINER clause, in the form that GRANT takes. */
  String definer() {
    TokenSpan all = tokens();
    int user = all.find("DEFINER", "=") + 2;
    return Names.quote(decoded(all.get(user))) + "@" + Names.quote(decoded(all.get(user + 2)));
  }

  /** A view's list of columns in its parentheses, if it has one. */
  String viewColumns() {
    TokenSpan all = readable();
    return all.slice(all.find("VIEW") + 2, all.find("AS")).toString();
  }

  /**
   * This program without its definer, and with a body that the server checks but never reaches. The
   * server prints the names of a program and of a trigger's table without their database.
   */
  CreateText inert(StoredObject.Kind kind) {
    TokenSpan all = tokens();
    int body = all.get(Program.bodyStart(kind, all)).start();
    int last = all.size() - (all.at(all.size() - 1, ";") ? 2 : 1);
    return with(
        "CREATE %s IF FALSE THEN %s; END IF"
            .formatted(
                bytes.substring(all.get(all.find(kind.name())).start(), body),
                bytes.substring(body, all.get(last).end())));
  }

  CreateText renamed(Map<String, String> databases, NameCase names) {
    if (databases.isEmpty()) {
      return this;
    }
    StringBuilder edited = new StringBuilder();
    int copied = 0;
    for (TokenSpan statement : Program.statements(tokens())) {
      for (int i = 0; i < statement.size(); i++) {
        boolean qualifies =
            statement.isName(i) && statement.at(i + 1, ".") && !statement.isAny(i - 1, ".", "@");
        String to = qualifies ? databases.get(names.fold(decoded(statement.get(i)))) : null;
        if (to != null && isDatabase(statement, i)) {
          edited.append(bytes, copied, statement.get(i).start()).append(encoded(to));
          copied = statement.get(i).end();
        }
      }
    }
    return with(edited + bytes.substring(copied));
  }

  /**
   * In {@code a.b}, {@code a} may also be a table, an alias or a trigger's row. If the statement
   * has one of that name, {@code a} is a database only where a table or a routine can stand.
   */
  private static boolean isDatabase(TokenSpan statement, int at) {
    String name = statement.get(at).value();
    boolean ambiguous =
        name.equalsIgnoreCase("NEW")
            || name.equalsIgnoreCase("OLD")
            || statement
                .indexes()
                .filter(i -> statement.isName(i) && !statement.at(i + 1, "."))
                .anyMatch(i -> statement.get(i).value().equalsIgnoreCase(name));
    return statement.at(at + 3, ".")
        || !ambiguous
        || Reference.in(statement).stream().anyMatch(each -> each.at() == at && each.qualified());
  }

  private String encoded(String database) {
    byte[] name =
        new ClientCharset(charset)
            .encode(Names.quote(database))
            .orElseThrow(
                () ->
                    new Refusal(
                        "Database %s cannot be named in a definition whose character set is %s. Choose another name in database.rename."
                            .formatted(Names.quote(database), charset)));
    return new String(name, StandardCharsets.ISO_8859_1);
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
