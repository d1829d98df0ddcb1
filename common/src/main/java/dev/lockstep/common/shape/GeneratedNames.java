package dev.lockstep.common.shape;

import dev.lockstep.common.ddl.ParsedDdl;
import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.sql.TokenSpan;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.stream.Stream;

/**
 * The names that MySQL makes up for checks, foreign keys and unique indexes. It numbers them by
 * what the table has already, so a target that lacks one of the source's gives the next one another
 * name: the source's {@code t_chk_2} is its {@code t_chk_1}, until a schema record corrects that.
 */
public final class GeneratedNames {
  private GeneratedNames() {}

  /** Whether the statement has MySQL name a constraint. LIKE numbers all checks anew. */
  public static boolean areMadeBy(ParsedDdl parsed) {
    TokenSpan all = parsed.text().all();
    return parsed.ddl().like() != null
        || all.indexes()
            .filter(i -> !all.at(i - 2, "CONSTRAINT"))
            .anyMatch(
                i ->
                    all.at(i, "CHECK", "(")
                        || all.at(i, "SERIAL")
                        || (all.at(i, "FOREIGN") && !all.at(i - 1, "DROP"))
                        || (all.at(i, "REFERENCES") && !followsForeignKey(all, i))
                        || (all.at(i, "UNIQUE") && !namesIndex(all.from(i + 1))));
  }

  /** REFERENCES in a column's own definition makes a foreign key too, from MySQL 9 on. */
  private static boolean followsForeignKey(TokenSpan all, int references) {
    int open = references - 1;
    while (open > 0 && !all.at(open, "(")) {
      open--;
    }
    return all.at(references - 1, ")")
        && all.slice(Math.max(0, open - 3), open).contains("FOREIGN");
  }

  private static boolean namesIndex(TokenSpan afterUnique) {
    TokenSpan name = afterUnique.from(afterUnique.isAny(0, "KEY", "INDEX") ? 1 : 0);
    return name.isName(0)
        && !name.isAny(0, "CHECK", "DEFAULT", "AS")
        && (name.at(1, "(") || (name.at(1, "ON") && !name.at(2, "UPDATE")));
  }

  /**
   * Whether the statement drops, renames or alters something by a name that MySQL may have made up
   * for one of the constraints that the target's table has.
   */
  public static boolean areUsedBy(ParsedDdl parsed, CreateTable held) {
    TableId source = parsed.ddl().tables().get(0);
    List<String> stems =
        Stream.of(
                held.checks().stream().map(check -> held.id().name() + "_chk"),
                held.foreignKeys().stream().map(key -> held.id().name() + "_ibfk"),
                held.indexes().stream()
                    .filter(index -> index.isUnique() && !index.isPrimary())
                    .map(GeneratedNames::stemOf))
            .flatMap(some -> some)
            .toList();
    return parsed
        .keysReferredTo()
        .mapToObj(i -> Names.respelled(parsed.text().name(i), source, held.id()))
        .map(name -> name.replaceFirst("_[0-9]+$", ""))
        // MySQL cuts a long stem short to make room for the number.
        .anyMatch(
            used -> stems.stream().anyMatch(s -> s.regionMatches(true, 0, used, 0, used.length())));
  }

  private static String stemOf(IndexClause index) {
    TokenSpan first = index.parts().get(0);
    return first.at(0, "(") ? "functional_index" : first.get(0).value();
  }
}
