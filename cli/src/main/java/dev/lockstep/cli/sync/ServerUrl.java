package dev.lockstep.cli.sync;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.table.RenameRules;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A URL such as {@code mysql://user@host:3306/db1,db2?ssl-mode=REQUIRED}.
 *
 * <p>Any part of a malformed URL may be a piece of a password, so no message quotes the URL. That
 * also rules out the parsers of the JDK and of Connector/J.
 */
final class ServerUrl {
  static final String RENAME = "database.rename";

  private static final String FORM = "mysql://USER@HOST[:PORT]/DATABASES";
  private static final String SSL_MODE = "database.ssl.mode";
  private static final List<String> SSL_MODES =
      List.of("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY");
  private static final Map<String, String> PARAMETERS =
      Map.of("user", Endpoint.USER, "password", Endpoint.PASSWORD, "sslmode", SSL_MODE);

  private static final Pattern SCHEME = Pattern.compile("(?i)(?:jdbc:)?([a-z][\\w+:.-]*)://");
  private static final Pattern PARTS = Pattern.compile("(?s)([^/?]*)([^?]*)\\??(.*)");
  private static final Pattern ADDRESS =
      Pattern.compile("(?:([\\w.-]+)|\\[([\\p{XDigit}.]*:[\\p{XDigit}:.]*)])(?::([^:]*))?");
  private static final Pattern LONE_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");

  private final String option;
  private final Map<String, String> settings = new HashMap<>();
  private final List<String> databases;

  /** {@code option} says in a message which URL is meant. */
  ServerUrl(String option, String typed) {
    this.option = option;
    Matcher parts = PARTS.matcher(withoutScheme(typed.strip()));
    if (!parts.matches() || parts.group(2).contains("@") || hasStrayAt(parts.group(3))) {
      throw wrong(
          "has an @ after a / or a ?. In a user or a password, write / as %2F and ? as %3F; in a"
              + " database's name, write @ as %40.");
    }
    String[] authority = parts.group(1).split("@", -1);
    if (authority.length > 2) {
      throw wrong("has more than one @. In a user or a password, write @ as %40.");
    } else if (authority.length == 2) {
      readAccount(authority[0]);
    }
    readAddress(authority[authority.length - 1]);
    databases = readDatabases(parts.group(2));
    readParameters(parts.group(3));
  }

  /** The {@code database.*} settings that the URL gives. */
  Map<String, String> settings() {
    return Map.copyOf(settings);
  }

  List<String> databases() {
    return databases;
  }

  /** Adds the rename that this URL means beside the source's, if any. */
  ServerUrl asTargetOf(ServerUrl source) {
    List<String> from = source.databases;
    if (databases.isEmpty() || Set.copyOf(from).equals(Set.copyOf(databases))) {
      return this;
    } else if (namesOneDatabase() && source.namesOneDatabase()) {
      put(RENAME, RenameRules.entry(from.get(0), databases.get(0)));
      return this;
    }
    throw wrong(
        "names other databases than --from. That is a rename only if each names exactly one. Leave"
            + " them out here, and use --set sink/database.rename=OLD:NEW to rename, or --set"
            + " sink/table.include.list=PATTERNS to take fewer.");
  }

  private boolean namesOneDatabase() {
    return databases.size() == 1 && !databases.get(0).contains("*");
  }

  private String withoutScheme(String url) {
    Matcher scheme = SCHEME.matcher(url);
    if (!scheme.lookingAt()) {
      // MySQL Shell takes user@host, too.
      if (url.matches("(?is)(jdbc:|mysqlx?:?/).*")) {
        throw wrong("must begin with mysql://, as in " + FORM + ".");
      }
      return url;
    } else if (scheme.group(1).equalsIgnoreCase("mysql")) {
      return url.substring(scheme.end());
    } else if (scheme.group(1).equalsIgnoreCase("mysqlx")) {
      throw wrong(
          "is for the X Protocol (mysqlx://), which has no binlog. Use mysql:// and the server's"
              + " classic port, usually 3306.");
    }
    throw wrong("has another scheme than mysql:// or jdbc:mysql://.");
  }

  private static boolean hasStrayAt(String query) {
    return query.replaceAll("(?i)(^|&)(user|password)=[^&]*", "").contains("@");
  }

  private void readAccount(String account) {
    String[] sides = account.split(":", 2);
    put(Endpoint.USER, decoded(sides[0]));
    if (sides.length == 2) {
      put(Endpoint.PASSWORD, decoded(sides[1]));
    }
  }

  private void readAddress(String address) {
    Matcher parts = ADDRESS.matcher(address);
    if (address.contains(",")) {
      throw wrong("names several hosts. Name one; each target has a --to of its own.");
    } else if (!parts.matches()) {
      throw wrong(
          address.matches("[^\\[]*:.*:.*")
              ? "has a host with colons. Put an IPv6 address in brackets, as in [::1]:3306."
              : "has no host name or address where " + FORM + " has it.");
    }
    put(Endpoint.HOSTNAME, Objects.requireNonNullElse(parts.group(1), parts.group(2)));
    String port = Objects.requireNonNullElse(parts.group(3), "");
    if (!port.isEmpty() && !(port.matches("[1-9]\\d{0,4}") && Integer.parseInt(port) <= 65535)) {
      throw wrong("has a port that is no number from 1 to 65535. The form is " + FORM + ".");
    }
    put(Endpoint.PORT, port);
  }

  private List<String> readDatabases(String path) {
    String names = path.replaceAll("^/+|/+$", "");
    if (names.contains("/")) {
      throw wrong(
          "has a / among its databases. Separate them by commas, and choose tables with --set"
              + " source/table.include.list=PATTERNS.");
    } else if (names.matches("(?s).*[&;#=].*")) {
      throw wrong(
          "has &, ;, # or = among its databases. Parameters follow a ?, as in"
              + " /shop?ssl-mode=REQUIRED. In a name, write these as %26, %3B, %23 and %3D.");
    } else if (decoded(names.replace(",", "")).contains(",")) {
      throw wrong("has a database with a comma in its name. Write * in place of that comma.");
    }
    return Stream.of(decoded(names).split(","))
        .map(String::strip)
        .filter(name -> !name.isEmpty())
        .distinct()
        .toList();
  }

  private void readParameters(String query) {
    boolean afterPassword = false;
    for (String parameter : query.split("&", -1)) {
      String[] sides = parameter.split("=", 2);
      String key = PARAMETERS.get(sides[0].toLowerCase(Locale.ROOT).replaceAll("[-_]", ""));
      if (key != null && sides.length == 2) {
        put(key, key.equals(SSL_MODE) ? sslMode(sides[1]) : decoded(sides[1]));
        afterPassword |= key.equals(Endpoint.PASSWORD);
      } else if (!parameter.isEmpty()) {
        throw wrong(
            (afterPassword || sides.length < 2 || !sides[0].matches("[\\w.-]+")
                    ? "has an unknown parameter. In a password, write & as %26."
                    : "has the unknown parameter '" + sides[0] + "'.")
                + " A URL takes user=, password= and ssl-mode=, and --set takes any connector"
                + " key.");
      }
    }
  }

  private String sslMode(String typed) {
    String mode = typed.toUpperCase(Locale.ROOT).replace('-', '_');
    if (!SSL_MODES.contains(mode)) {
      throw wrong("has an ssl-mode that is none of " + String.join(", ", SSL_MODES) + ".");
    }
    return mode;
  }

  private void put(String key, String value) {
    if (!value.isEmpty() && !value.equals(settings.computeIfAbsent(key, unset -> value))) {
      throw wrong("gives two values for " + key + ".");
    }
  }

  /** A plus sign stays, since it means a space only in a form. */
  private String decoded(String text) {
    if (LONE_PERCENT.matcher(text).find()) {
      throw wrong("has a % that begins no escape. Write % as %25; the wildcard is *.");
    }
    String decoded = URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
    if (decoded.contains("\uFFFD")) {
      throw wrong("is not UTF-8. Write % as %25, and other letters than ASCII's as in %C3%A9.");
    }
    return decoded;
  }

  /** The option that gave the URL. */
  @Override
  public String toString() {
    return option;
  }

  private Failure wrong(String what) {
    return Failure.invalid("The URL of %s %s", option, what);
  }
}
