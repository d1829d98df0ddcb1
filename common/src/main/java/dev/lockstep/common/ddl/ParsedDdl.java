package dev.lockstep.common.ddl;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.StatementText.TableName;
import dev.lockstep.common.sql.TokenSpan;
import java.util.List;

/**
 * Table DDL, with the tokens that a sink rewrites before it replays the statement.
 *
 * @param names every table name but those after REFERENCES
 * @param definitions the columns and keys of a CREATE TABLE
 * @param clauses what follows the definitions, or the table's name if there are no definitions
 * @param remade the columns that an ALTER drops, renames or defines anew, by their old names
 * @param numbered those of them that it gives AUTO_INCREMENT
 * @param onlyMaintains whether it is an ALTER that analyses, optimises or repairs partitions
 */
public record ParsedDdl(
    TableDdl ddl,
    List<TableName> names,
    List<TokenSpan> definitions,
    TokenSpan clauses,
    List<String> remade,
    List<String> numbered,
    boolean onlyMaintains) {}
