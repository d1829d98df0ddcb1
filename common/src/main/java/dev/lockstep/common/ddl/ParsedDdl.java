package dev.lockstep.common.ddl;

import dev.lockstep.common.ddl.Statement.TableDdl;
import dev.lockstep.common.ddl.StatementText.TableName;
import dev.lockstep.common.sql.TokenSpan;
import java.util.List;

/**
 * Table DDL with the places that a replay rewrites.
 *
 * @param names every table name but those after REFERENCES
 * @param definitions the columns and keys of a CREATE TABLE
 * @param clauses what follows them, or follows the table's name where there are none
 * @param remade the columns that an ALTER drops, renames or defines anew, by their old names
 * @param onlyMaintains whether it is an ALTER that analyses, optimises or repairs partitions
 */
public record ParsedDdl(
    TableDdl ddl,
    List<TableName> names,
    List<TokenSpan> definitions,
    TokenSpan clauses,
    List<String> remade,
    boolean onlyMaintains) {}
