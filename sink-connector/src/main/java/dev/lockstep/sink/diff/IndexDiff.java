package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.Names;
import dev.lockstep.sink.diff.Findings.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares two tables' indexes. A missing or different index counts, and so does a unique one too
 * many. The order of the indexes counts only where it decides which one identifies the rows.
 */
final class IndexDiff {
  private static final String TEMPORARY_NAME = "lockstep_index_";

  private final CreateTable wanted;
  private final CreateTable actual;
  private final List<String> droppedColumns;
  private final Findings findings;

  /** The target's indexes that neither the owner nor an index of the source accounts for yet. */
  private final List<IndexClause> spare;

  private int temporaryNames;

  IndexDiff(
      CreateTable wanted, CreateTable actual, List<String> droppedColumns, Findings findings) {
    this.wanted = wanted;
    this.actual = actual;
    this.droppedColumns = droppedColumns;
    this.findings = findings;
    this.spare = new ArrayList<>(actual.indexes());
  }

  /**
   * Leaves the owner's indexes alone, but takes one that the source has too for the source's.
   * Returns whether one of them holds a name that another index of the source needs.
   */
  boolean compare(@Nullable List<String> ownIndexes) {
    List<IndexClause> needed = new ArrayList<>(wanted.indexes());
    for (IndexClause index : actual.indexes()) {
      IndexClause namesake = named(wanted, index);
      boolean owners =
          ownIndexes == null
              ? namesake == null && !index.isUnique()
              : ownIndexes.contains(index.name());
      if (owners && !losesColumn(index) && !isAlike(index, namesake)) {
        spare.remove(index);
        needed.remove(namesake);
      }
    }
    // MySQL lists these kinds apart, each in the order in which its indexes were made.
    place(needed.stream().filter(IndexClause::isUnique).toList());
    place(needed.stream().filter(index -> !index.isUnique() && !index.isFullText()).toList());
    needed.stream().filter(IndexClause::isFullText).forEach(index -> place(List.of(index)));
    for (IndexClause index : spare) {
      if (index.isUnique()) {
        findings.differ(index + " is not on the source");
      }
      change(index.drop(), index.isUnique() || losesColumn(index));
    }
    return needed.size() < wanted.indexes().size();
  }

  /** A new index comes last, so once one is added, all that follow it are built anew. */
  private void place(List<IndexClause> inOrder) {
    int after = -1;
    for (IndexClause index : inOrder) {
      IndexClause namesake = named(actual, index);
      IndexClause reused = reusable(index, after);
      String fault = fault(index, namesake, reused == null);
      if (fault != null) {
        findings.differ(fault);
      }
      boolean counts =
          fault != null || losesColumn(index) || (namesake != null && losesColumn(namesake));
      spare.remove(namesake);
      spare.remove(reused);
      if (reused == null) {
        add(index, namesake, counts);
        after = Integer.MAX_VALUE;
      } else {
        reuse(index, reused, namesake, counts);
        after = actual.indexes().indexOf(reused);
      }
    }
  }

  /** An index after this position that needs only a new name or visibility; null if none does. */
  private @Nullable IndexClause reusable(IndexClause index, int after) {
    IndexClause namesake = named(actual, index);
    return Stream.concat(
            Stream.ofNullable(namesake),
            spare.stream().filter(other -> named(wanted, other) == null))
        .filter(other -> actual.indexes().indexOf(other) > after)
        .filter(other -> isAlike(index, other) && !losesColumn(other))
        .filter(
            other -> other.name().equals(index.name()) || other.isVisible() == index.isVisible())
        .findFirst()
        .orElse(null);
  }

  private void reuse(
      IndexClause index, IndexClause reused, @Nullable IndexClause namesake, boolean counts) {
    String name = Names.quote(index.name());
    if (namesake != null && !namesake.equals(reused)) {
      change(namesake.drop(), counts);
    }
    if (!reused.name().equals(index.name())) {
      change("RENAME INDEX " + Names.quote(reused.name()) + " TO " + name, counts);
    } else if (reused.isVisible() != index.isVisible()) {
      change("ALTER INDEX " + name + (index.isVisible() ? " VISIBLE" : " INVISIBLE"), counts);
    }
  }

  /**
   * An in-place ALTER takes dropping and adding an index of one name and the same columns for no
   * change. So the single fix copies the table, and the sink goes by way of a temporary name.
   */
  private void add(IndexClause index, @Nullable IndexClause namesake, boolean counts) {
    if (namesake == null) {
      change("ADD " + index, counts);
      return;
    }
    change("ADD " + index.named(temporaryName()), false);
    change(namesake.drop(), counts);
    if (counts) {
      findings.fix("ADD " + index);
      if (namesake.hasPartsOf(index)) {
        findings.fix("ALGORITHM=COPY");
      }
    }
  }

  private String temporaryName() {
    String name = TEMPORARY_NAME + temporaryNames++;
    boolean taken = actual.indexes().stream().anyMatch(index -> index.name().equals(name));
    return taken ? temporaryName() : name;
  }

  private void change(String clause, boolean counts) {
    findings.change(Stage.INDEXES_AND_OPTIONS, clause, counts);
  }

  /** How the target fails to have this index of the source; null if nothing differs that counts. */
  private @Nullable String fault(
      IndexClause index, @Nullable IndexClause namesake, boolean misplaced) {
    if (!isAlike(index, namesake) && hasImplicitTwin(index)) {
      return null;
    } else if (namesake == null) {
      return index + " is missing";
    } else if (!isAlike(index, namesake) || namesake.isVisible() != index.isVisible()) {
      return "key %s is %s, not %s".formatted(Names.quote(index.name()), namesake, index);
    }
    return misplaced && index.isUnique() && wanted.key().filter(this::isOutranked).isPresent()
        ? "another unique key comes first, and so identifies the rows"
        : null;
  }

  private boolean losesColumn(IndexClause index) {
    return droppedColumns.stream().anyMatch(index::mentions);
  }

  /** Whether another of the source's unique keys would identify the target's rows. */
  private boolean isOutranked(IndexClause key) {
    return !key.isPrimary()
        && actual.indexes().stream()
            .flatMap(index -> Stream.ofNullable(named(wanted, index)))
            .filter(wanted::identifiesRows)
            .findFirst()
            .filter(first -> !isAlike(key, first))
            .isPresent();
  }

  /**
   * MySQL replaces an index that it has made for a foreign key by any new one that serves the key,
   * such as one that the target's owner adds.
   */
  private boolean hasImplicitTwin(IndexClause index) {
    return !index.isUnique()
        && wanted.foreignKeys().stream()
            .filter(key -> key.isServedBy(index))
            .anyMatch(
                key ->
                    actual.indexes().stream()
                        .anyMatch(
                            other ->
                                isAlike(index, other)
                                    || (index.parts().size() == key.columns().items().size()
                                        && key.isServedBy(other))));
  }

  private static boolean isAlike(IndexClause index, @Nullable IndexClause other) {
    return other != null && other.signature().equals(index.signature());
  }

  static @Nullable IndexClause named(CreateTable table, IndexClause like) {
    return table.indexes().stream()
        .filter(index -> index.name().equalsIgnoreCase(like.name()))
        .findFirst()
        .orElse(null);
  }
}
