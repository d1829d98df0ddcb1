package dev.lockstep.testbed.compare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What information_schema says of each table of a database, as lines of text. Comments, the row
 * format and the AUTO_INCREMENT counter are left out.
 */
final class Definitions {
  /** Each query starts with the table's name and the kind of fact. */
  private static final List<String> QUERIES =
      List.of(
          """
          SELECT table_name, 'options', engine, table_collation
          FROM information_schema.tables WHERE table_schema = {db}
          """,
          """
          SELECT table_name, 'column', column_name, ordinal_position, column_type, is_nullable,
            column_default, collation_name, extra, generation_expression, srs_id
          FROM information_schema.columns WHERE table_schema = {db}
          """,
          """
          SELECT table_name, 'index', index_name, seq_in_index, column_name, expression, non_unique,
            collation, sub_part, index_type, is_visible
          FROM information_schema.statistics WHERE table_schema = {db}
          """,
          """
          SELECT table_name, 'foreign key', constraint_name, ordinal_position, column_name,
            NULLIF(referenced_table_schema, table_schema), referenced_table_name,
            referenced_column_name
          FROM information_schema.key_column_usage
          WHERE table_schema = {db} AND referenced_table_name IS NOT NULL
          """,
          """
          SELECT table_name, 'foreign key rules', constraint_name, update_rule, delete_rule
          FROM information_schema.referential_constraints WHERE constraint_schema = {db}
          """,
          """
          SELECT t.table_name, 'check', t.constraint_name, c.check_clause, t.enforced
          FROM information_schema.table_constraints t
          JOIN information_schema.check_constraints c USING (constraint_schema, constraint_name)
          WHERE t.table_schema = {db} AND t.constraint_type = 'CHECK'
          """,
          """
          SELECT table_name, 'partition', partition_name, partition_ordinal_position,
            partition_method, partition_expression, partition_description, subpartition_name,
            subpartition_method, subpartition_expression
          FROM information_schema.partitions
          WHERE table_schema = {db} AND partition_name IS NOT NULL
          """);

  private static final Pattern TABLE_NAME = Pattern.compile("[\\w.]*table_name");

  private final Map<String, Set<String>> facts = new HashMap<>();

  Definitions(Side side) throws SQLException {
    for (String query : QUERIES) {
      String folded =
          TABLE_NAME.matcher(query).replaceAll("IF(@@lower_case_table_names, LOWER($0), $0)");
      side.scan(folded.replace("{db}", side.nameLiteral()), this::add);
    }
  }

  private void add(List<byte @Nullable []> row) {
    String details =
        row.subList(2, row.size()).stream()
            .map(value -> value == null ? "NULL" : "'" + text(value) + "'")
            .collect(joining(", ", " (", ")"));
    facts.computeIfAbsent(text(row.get(0)), t -> new HashSet<>()).add(text(row.get(1)) + details);
  }

  private static String text(byte @Nullable [] value) {
    return new String(Objects.requireNonNull(value), UTF_8);
  }

  Set<String> of(String table) {
    return Objects.requireNonNull(facts.get(table), table);
  }
}
