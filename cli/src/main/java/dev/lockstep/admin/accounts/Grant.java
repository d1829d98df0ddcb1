package dev.lockstep.admin.accounts;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/** One thing that GRANT gives an account. */
sealed interface Grant {
  /** The levels are listed in the order in which they are granted. */
  enum Level {
    GLOBAL,
    DYNAMIC,
    /** A global privilege that is revoked for one database. */
    PARTIAL_REVOKE,
    DATABASE,
    TABLE,
    COLUMN,
    FUNCTION,
    PROCEDURE,
    PROXY,
    ROLE
  }

  Level level();

  /** Whether it has a grant option of its own. Elsewhere GRANT OPTION is one more privilege. */
  boolean grantable();

  Grant withGrantOption();

  /** What stands between GRANT and ON. */
  String what();

  /** The ON clause, with a space before it. */
  String on();

  /** The names that a level does not have are empty. */
  record Privilege(Level level, String name, TableId object, String column, boolean grantable)
      implements Grant {
    static Privilege of(Level level, String name, String database) {
      return new Privilege(level, name, new TableId(database, ""), "", false);
    }

    static Privilege dynamic(String name, boolean grantable) {
      return new Privilege(Level.DYNAMIC, name, new TableId("", ""), "", grantable);
    }

    String database() {
      return object.database();
    }

    Privilege movedTo(TableId other) {
      return new Privilege(level, name, other, column, grantable);
    }

    @Override
    public Privilege withGrantOption() {
      return new Privilege(level, name, object, column, true);
    }

    @Override
    public String what() {
      return column.isEmpty() ? name : name + " (" + Names.quote(column) + ")";
    }

    @Override
    public String on() {
      return switch (level) {
        case DATABASE, PARTIAL_REVOKE -> " ON " + Names.quote(database()) + ".*";
        case TABLE, COLUMN -> " ON " + object;
        case FUNCTION, PROCEDURE -> " ON " + level + " " + object;
        default -> " ON *.*";
      };
    }
  }

  /** A role, or the right to act as another account. */
  record Link(Level level, AccountName other, boolean grantable) implements Grant {
    @Override
    public Link withGrantOption() {
      return new Link(level, other, true);
    }

    @Override
    public String what() {
      return level == Level.ROLE ? other.toString() : "PROXY";
    }

    @Override
    public String on() {
      return level == Level.ROLE ? "" : " ON " + other;
    }
  }

  /** Grants that one statement can give or take. */
  record Batch(List<Grant> grants) {
    static List<Batch> of(Collection<? extends Grant> grants) {
      return grants.stream()
          .sorted(
              Comparator.comparing(Grant::level)
                  .thenComparing(Grant::on)
                  .thenComparing(Grant::what))
          .collect(
              groupingBy(
                  grant -> List.of(grant.level(), grant.on(), grant.grantable()),
                  LinkedHashMap::new,
                  Collectors.<Grant>toList()))
          .values()
          .stream()
          .map(Batch::new)
          .toList();
    }

    static String describe(Collection<? extends Grant> grants) {
      return of(grants).stream().map(Batch::toString).collect(joining("; "));
    }

    Grant first() {
      return grants.get(0);
    }

    String give(AccountName account) {
      return first().level() == Level.PARTIAL_REVOKE
          ? "REVOKE " + clauses() + " FROM " + account
          : "GRANT " + clauses() + " TO " + account + option();
    }

    String take(AccountName account) {
      return first().level() == Level.PARTIAL_REVOKE
          ? "GRANT " + clauses() + " TO " + account
          : "REVOKE " + clauses() + " FROM " + account;
    }

    private String clauses() {
      return grants.stream().map(Grant::what).collect(joining(", ")) + first().on();
    }

    private String option() {
      if (!first().grantable()) {
        return "";
      }
      return first().level() == Level.ROLE ? " WITH ADMIN OPTION" : " WITH GRANT OPTION";
    }

    @Override
    public String toString() {
      return (first().level() == Level.ROLE ? "role " : "") + clauses() + option();
    }
  }
}
