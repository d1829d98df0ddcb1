package dev.lockstep.common.shape;

import dev.lockstep.common.shape.Condition.Literal;
import dev.lockstep.common.shape.Condition.Operator;
import dev.lockstep.common.sql.MalformedSql;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;

/**
 * Reads {@code row.filter}: entries of the form {@code db.table: predicate}, with semicolons
 * between them.
 */
final class RowFilterParser {
  private static final int MAX_DEPTH = 20;
  private static final int MAX_LENGTH = 100_000;
  static final Pattern NUMBER = Pattern.compile("[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)");
  private static final Pattern HEX =
      Pattern.compile("(?i)0x((?:[0-9a-f]{2})++)|x'((?:[0-9a-f]{2})*+)'");

  private final TokenSpan all;
  private int at;

  private RowFilterParser(TokenSpan all) {
    this.all = all;
  }

  static List<Shape.Rows> parse(String typed) {
    if (typed.length() > MAX_LENGTH) {
      throw new ConfigException(
          "row.filter is longer than " + MAX_LENGTH + " characters. Shorten it.");
    }
    try {
      return new RowFilterParser(TokenSpan.of(typed)).entries();
    } catch (MalformedSql e) {
      throw new ConfigException("row.filter has a quote or a comment that is never closed.");
    }
  }

  private List<Shape.Rows> entries() {
    List<Shape.Rows> entries = new ArrayList<>();
    while (at < all.size()) {
      if (accept(";")) {
        continue;
      }
      String database = name("db.table");
      require(".");
      TableId table =
          new TableId(
              database, accept(Shape.ANY_TABLE) ? Shape.ANY_TABLE : name("a table's name or *"));
      require(":");
      if (entries.stream().anyMatch(entry -> entry.table().equals(table))) {
        throw new ConfigException(
            "row.filter names %s twice. Join its predicates with AND or OR."
                .formatted(table.dotted()));
      }
      boolean whole = !table.name().equals(Shape.ANY_TABLE) && accept("TRUE");
      entries.add(new Shape.Rows(table, whole ? null : joined(Operator.OR, 0)));
      if (at < all.size() && !accept(";")) {
        throw expected("AND, OR or a semicolon");
      }
    }
    return entries;
  }

  private Condition joined(Operator operator, int depth) {
    List<Condition> parts = new ArrayList<>();
    do {
      parts.add(operator == Operator.OR ? joined(Operator.AND, depth) : operand(depth));
    } while (accept(operator.name()));
    return parts.size() == 1 ? parts.get(0) : new Condition(operator, "", List.of(), parts);
  }

  private Condition operand(int depth) {
    if (accept("(")) {
      if (depth == MAX_DEPTH) {
        throw expected("at most " + MAX_DEPTH + " levels of parentheses");
      }
      Condition inner = joined(Operator.OR, depth + 1);
      require(")");
      return inner;
    }
    String column = name("a column");
    List<Literal> values = new ArrayList<>();
    Operator operator;
    if (accept("IS", "NULL")) {
      operator = Operator.IS_NULL;
    } else if (accept("IS", "NOT", "NULL")) {
      operator = Operator.IS_NOT_NULL;
    } else if (all.at(at, "IN") || all.at(at, "NOT", "IN")) {
      operator = accept("NOT") ? Operator.NOT_IN : Operator.IN;
      require("IN");
      require("(");
      do {
        values.add(literal());
      } while (accept(",") && !all.at(at, ")"));
      require(")");
    } else {
      operator = comparison();
      values.add(literal());
    }
    return new Condition(operator, column, values, List.of());
  }

  private Operator comparison() {
    if (accept("<", ">") || accept("!", "=")) {
      return Operator.NOT_IN;
    } else if (accept("<")) {
      return accept("=") ? Operator.AT_MOST : Operator.LESS;
    } else if (accept(">")) {
      return accept("=") ? Operator.AT_LEAST : Operator.GREATER;
    } else if (accept("=")) {
      return Operator.IN;
    }
    throw expected("=, <>, <, <=, >, >=, IN, NOT IN, IS NULL or IS NOT NULL");
  }

  private Literal literal() {
    if (at < all.size() && all.get(at).kind() == Token.Kind.STRING) {
      return new Literal(Literal.Kind.TEXT, all.get(at++).value());
    } else if (all.isAny(at, "TRUE", "FALSE")) {
      return new Literal(Literal.Kind.NUMBER, all.at(at++, "TRUE") ? "1" : "0");
    }
    // The lexer cuts a number at its sign and its point.
    for (int end = Math.min(all.size(), at + 4); end > at; end--) {
      String text = all.slice(at, end).toString();
      Matcher hex = HEX.matcher(text);
      if (hex.matches() || NUMBER.matcher(text).matches()) {
        at = end;
        return hex.matches()
            ? new Literal(Literal.Kind.HEX, Objects.requireNonNullElse(hex.group(1), hex.group(2)))
            : new Literal(Literal.Kind.NUMBER, text);
      }
    }
    throw expected(
        all.at(at, "NULL")
            ? "a value (NULL is tested with IS NULL)"
            : "a number, text in quotes, or x'…'");
  }

  private String name(String what) {
    if (!all.isName(at)) {
      throw expected(what);
    }
    return all.get(at++).value();
  }

  private void require(String token) {
    if (!accept(token)) {
      throw expected("'" + token + "'");
    }
  }

  private boolean accept(String... sequence) {
    boolean found = all.at(at, sequence);
    at += found ? sequence.length : 0;
    return found;
  }

  private ConfigException expected(String what) {
    return new ConfigException(
        "row.filter needs %s %s. Write it as in: shop.orders: tenant_id IN (1, 2); shop.users: region = 'EU'"
            .formatted(
                what,
                at < all.size() ? "at character " + (all.get(at).start() + 1) : "at its end"));
  }
}
