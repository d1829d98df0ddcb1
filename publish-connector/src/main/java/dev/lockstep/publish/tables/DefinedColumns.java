package dev.lockstep.publish.tables;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.common.schema.ColumnClause;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.CreateTableParser;
import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.ColumnDefinition;
import dev.lockstep.common.value.ColumnType;
import dev.lockstep.common.value.ColumnTypes;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.JavaCharsets;
import dev.lockstep.common.value.Row;
import dev.lockstep.common.value.SetType;
import dev.lockstep.common.value.StringType;
import dev.lockstep.common.value.WireType;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads from a table's definition what a table map lacks: NOT NULL, defaults and subtypes. */
final class DefinedColumns {
  private DefinedColumns() {}

  static List<PublishedColumn> of(TableDefinition definition) {
    CreateTable create = CreateTableParser.parse(definition);
    List<PublishedColumn> columns = new ArrayList<>();
    for (ColumnDefinition column : definition.columns()) {
      ColumnClause clause = create.column(column.name()).orElseThrow();
      ColumnType type = withExactLabels(ColumnTypes.of(column), clause);
      TokenSpan given = column.nullable() ? null : clause.attributes().get(ColumnClause.DEFAULT);
      Object usual = given == null ? null : carried(given.from(1), type);
      columns.add(
          new PublishedColumn(
              column.name(),
              PublishedColumn.of(new Column(column.name(), type), false).type(),
              type instanceof EnumType || type instanceof SetType ? "" : column.type(),
              clause.isVirtual(),
              column.nullable(),
              usual == null ? null : new Row(usual)));
    }
    return columns;
  }

  /**
   * The catalog's type loses characters outside the BMP, which the statement has in hexadecimal.
   */
  private static ColumnType withExactLabels(ColumnType type, ColumnClause clause) {
    if (type instanceof EnumType choice) {
      return new EnumType(labels(clause, choice.collation()), choice.collation());
    }
    return type instanceof SetType set
        ? new SetType(labels(clause, set.collation()), set.collation())
        : type;
  }

  private static List<String> labels(ColumnClause clause, Collation collation) {
    return clause.type().inside(1).items().stream().map(label -> text(label, collation)).toList();
  }

  private static String text(TokenSpan literal, Collation collation) {
    byte[] bytes = hex(literal);
    return bytes == null ? literal.get(0).value() : collation.display(bytes);
  }

  private static byte @Nullable [] hex(TokenSpan literal) {
    Token first = literal.get(0);
    if (first.kind() == Token.Kind.WORD && first.value().startsWith("0x")) {
      return HexFormat.of().parseHex(first.value().substring(2));
    }
    return first.is("x") ? HexFormat.of().parseHex(literal.get(1).value()) : null;
  }

  /** A default as the stream would carry it; null for an expression. */
  private static @Nullable Object carried(TokenSpan literal, ColumnType type) {
    if (literal.at(0, "CURRENT_TIMESTAMP")) {
      // Debezium's stand-in for a default that is no constant.
      return "1970-01-01 00:00:00";
    } else if (literal.at(0, "b")) {
      return Long.parseUnsignedLong(literal.get(1).value(), 2);
    }
    byte[] bytes = hex(literal);
    if (bytes == null && literal.get(0).kind() != Token.Kind.STRING) {
      return null;
    } else if (type instanceof EnumType choice) {
      return choice.labels().indexOf(text(literal, choice.collation())) + 1L;
    } else if (type instanceof SetType set) {
      return Stream.of(text(literal, set.collation()).split(","))
          .mapToInt(set.labels()::indexOf)
          .mapToLong(bit -> bit < 0 ? 0 : 1L << bit)
          .sum();
    } else if (bytes != null) {
      return type.read(bytes);
    }
    String text = literal.get(0).value();
    if (type instanceof StringType string) {
      return string.wireType() == WireType.STRING
          ? text
          : text.getBytes(JavaCharsets.of(string.collation().charset()));
    }
    return type.read(text.getBytes(UTF_8));
  }
}
