package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.sql.Lexer;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.NameCase;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.regex.Pattern;

/** A statement's tokens, whose bounds are offsets into its bytes, and the names they spell. */
public final class StatementText {
  static final String UNDECODED = "\uFFFD";
  private static final Pattern SERVER_LAYOUT =
      Pattern.compile("CREATE TABLE [^\n]+ \\(\n  [^ \n].*\n\\)(?:[ \n].*)?", Pattern.DOTALL);

  /** A table's name and the tokens that spell it. */
  public record TableName(TableId id, int from, int to) {
    public boolean isQualified() {
      return to - from > 1;
    }
  }

  private final LoggedStatement statement;
  private final ServerContext origin;
  private final boolean printedByServer;
  private final ClientCharset charset;
  private final TokenSpan all;

  /** Throws {@link MalformedSql} if the text cannot be split into tokens. */
  public StatementText(LoggedStatement statement) {
    this(statement, looksPrintedByServer(statement, statement.requireServerContext()));
  }

  private StatementText(LoggedStatement statement, boolean printedByServer) {
    this.statement = statement;
    this.origin = statement.requireServerContext();
    this.printedByServer = printedByServer;
    this.charset =
        printedByServer ? ClientCharset.UTF8MB4 : new ClientCharset(origin.clientCharset());
    if (!charset.isKnown()) {
      throw MalformedSql.unknownGrammar();
    }
    boolean escapes = printedByServer || statement.settings().backslashEscapes();
    String lexable = charset.lexable(statement.text(), escapes);
    List<Token> tokens =
        Lexer.tokens(lexable, statement.settings().ansiQuotes(), escapes, origin.serverVersion());
    int end = tokens.size();
    while (end > 0 && tokens.get(end - 1).is(";")) {
      end--;
    }
    this.all = TokenSpan.of(lexable, tokens).slice(0, end);
  }

  /**
   * For CREATE ... SELECT, for LIKE a temporary table and for a generated key, the server logs a
   * CREATE of its own. It prints that statement in UTF-8 and with backslash escapes, yet labels it
   * with the session's charset and mode. Returns true only if the text has the server's layout and
   * the session's settings would misread it.
   */
  private static boolean looksPrintedByServer(LoggedStatement statement, ServerContext origin) {
    String bytes = new String(statement.text(), ISO_8859_1);
    if (!SERVER_LAYOUT.matcher(bytes).matches()
        || ClientCharset.UTF8MB4.decode(statement.text()).isEmpty()) {
      return false;
    }
    boolean utf8 =
        origin.clientCharset().startsWith("utf8")
            && origin.connectionCollation().startsWith("utf8");
    return (!utf8 && bytes.chars().anyMatch(c -> c >= 0x80))
        || (!statement.settings().backslashEscapes() && bytes.contains("\\"));
  }

  /** Other text, read under the same settings. */
  public StatementText with(byte[] text, String database) {
    return new StatementText(
        new LoggedStatement(text, database, statement.settings(), origin), printedByServer);
  }

  public LoggedStatement statement() {
    return statement;
  }

  public ServerContext origin() {
    return origin;
  }

  /**
   * Whether the text is read as the server prints it, whatever the session's charset and mode say.
   */
  public boolean printedByServer() {
    return printedByServer;
  }

  public ClientCharset charset() {
    return charset;
  }

  /** All tokens but closing semicolons. */
  public TokenSpan all() {
    return all;
  }

  public String name(int index) {
    if (!all.isName(index)) {
      throw MalformedSql.unknownGrammar();
    }
    return charset
        .decode(all.get(index).value())
        .filter(name -> !name.isEmpty())
        .orElseThrow(() -> new MalformedSql("a name cannot be decoded"));
  }

  /** The name at this index of a part of the statement. */
  public String name(TokenSpan part, int index) {
    return name(part.offset() + index);
  }

  /** The name of a database or a table, as the server stores it. */
  String storedName(int index) {
    return stored(name(index));
  }

  /**
   * As {@link #storedName}, but if Java cannot decode the name, it has {@link #UNDECODED} for all
   * beyond ASCII.
   */
  String approximateName(int index) {
    String spelled = all.get(index).value();
    return stored(
        charset.decode(spelled).orElseGet(() -> spelled.replaceAll("\\P{ASCII}", UNDECODED)));
  }

  String defaultDatabase() {
    return stored(statement.database());
  }

  public String stored(String name) {
    return NameCase.of(origin.lowerCaseTableNames()).fold(name);
  }

  TableName table(int index) {
    return table(index, defaultDatabase());
  }

  public TableName table(int index, String database) {
    if (all.at(index + 1, ".")) {
      return new TableName(new TableId(storedName(index), storedName(index + 2)), index, index + 3);
    }
    if (database.isEmpty()) {
      throw MalformedSql.unknownGrammar();
    }
    return new TableName(new TableId(database, storedName(index)), index, index + 1);
  }
}
