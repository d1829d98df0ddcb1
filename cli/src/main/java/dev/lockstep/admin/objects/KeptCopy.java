package dev.lockstep.admin.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.admin.Failure;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.wire.Json;
import dev.lockstep.common.wire.NewerFormat;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * One database's objects, as a view in a state database holds them: two string literals, each a
 * JSON document in Base64. The component names are part of that format.
 */
record KeptCopy(Header header, List<StoredObject> objects) {
  static final int VERSION = 1;
  private static final Pattern LITERAL = Pattern.compile("'([A-Za-z0-9+/=]*+)'");

  /** What {@code status} reads, without the definitions. */
  record Header(int version, String database, Origin origin, boolean triggers) {
    static Header parse(String literal) {
      Header header = decode(literal, Header.class);
      NewerFormat.requireAtMost(VERSION, header.version());
      return header;
    }
  }

  static KeptCopy of(String database, Origin origin, List<StoredObject> all) {
    List<StoredObject> objects =
        all.stream().filter(object -> object.id().database().equals(database)).toList();
    boolean triggers =
        objects.stream().anyMatch(object -> object.kind() == StoredObject.Kind.TRIGGER);
    return new KeptCopy(new Header(VERSION, database, origin, triggers), objects);
  }

  /** Reads the view's definition, and so runs nothing that the view may name. */
  static KeptCopy parse(String query) {
    List<String> literals = LITERAL.matcher(query).results().map(found -> found.group(1)).toList();
    if (literals.size() != 2) {
      throw new IllegalArgumentException("it is not a kept copy");
    }
    return new KeptCopy(
        Header.parse(literals.get(0)), List.of(decode(literals.get(1), StoredObject[].class)));
  }

  /** Whether the objects were read from this primary. */
  boolean isFrom(String server) {
    return header.origin().server().equals(server);
  }

  /** Whether the objects are those that this server had as a primary, and no other is known to. */
  boolean isOwn() {
    return header.origin().positions().isEmpty();
  }

  String query() {
    return "SELECT '%s' AS header, '%s' AS objects".formatted(encode(header), encode(objects));
  }

  static String viewName(String database) {
    return "kept_" + UUID.nameUUIDFromBytes(database.getBytes(UTF_8)).toString().replace("-", "");
  }

  /** The database's copies, in whichever state database. */
  static List<TableId> views(Connection connection, String database) throws SQLException {
    return Queries.list(
        connection,
        "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.VIEWS WHERE TABLE_NAME = ?",
        row -> new TableId(row.getString(1), row.getString(2)),
        viewName(database));
  }

  static Failure unreadable(String database, TableId view, IllegalArgumentException e) {
    return Failure.error(
        "Cannot read the kept triggers and events of %s: %s. %s",
        Names.quote(database),
        e.getMessage(),
        e instanceof NewerFormat
            ? "Use the version of lockstep that has kept them."
            : "Run DROP VIEW " + view + " on the target, and then lockstep objects --apply.");
  }

  private static String encode(Object value) {
    return Base64.getEncoder().encodeToString(Json.write(value).getBytes(UTF_8));
  }

  private static <T> T decode(String literal, Class<T> type) {
    return Json.read(new String(Base64.getDecoder().decode(literal), UTF_8), type);
  }
}
