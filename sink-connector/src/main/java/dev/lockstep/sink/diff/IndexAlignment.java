package dev.lockstep.sink.diff;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.IndexClause;
import dev.lockstep.common.table.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The clauses that bring a table's indexes one step closer to the source's, names and order
 * included.
 */
final class IndexAlignment {
  private static final String TEMPORARY_NAME = "lockstep_index_";

  private final CreateTable actual;
  private final List<IndexClause> spare;
  private final List<String> clauses = new ArrayList<>();
  private final Set<String> takenNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  private IndexAlignment(CreateTable actual, List<IndexClause> own) {
    this.actual = actual;
    this.spare = new ArrayList<>(own);
    actual.indexes().forEach(index -> takenNames.add(index.name()));
  }

  /** The owner's indexes stay, and one that the source has too counts as the source's. */
  static List<String> next(CreateTable wanted, CreateTable actual, List<String> ownerIndexes) {
    Map<Boolean, List<IndexClause>> byOwner =
        actual.indexes().stream()
            .collect(
                Collectors.partitioningBy(
                    index ->
                        ownerIndexes.contains(index.name())
                            && wanted.indexes().stream().noneMatch(other -> isSame(index, other))));
    List<IndexClause> owners = requireNonNull(byOwner.get(true));
    List<IndexClause> needed =
        wanted.indexes().stream()
            .filter(
                index ->
                    owners.stream().noneMatch(other -> other.name().equalsIgnoreCase(index.name())))
            .toList();
    IndexAlignment alignment = new IndexAlignment(actual, requireNonNull(byOwner.get(false)));
    // MySQL lists these kinds apart, each in the order in which its indexes were made.
    alignment.place(needed.stream().filter(IndexClause::isUnique).toList(), true);
    alignment.place(
        needed.stream().filter(index -> !index.isUnique() && !isFullText(index)).toList(), true);
    alignment.place(needed.stream().filter(IndexAlignment::isFullText).toList(), false);
    alignment.spare.forEach(index -> alignment.clauses.add(index.drop()));
    return alignment.clauses;
  }

  static boolean isSame(IndexClause a, IndexClause b) {
    return a.name().equalsIgnoreCase(b.name()) && a.shape().equals(b.shape());
  }

  private static boolean isFullText(IndexClause index) {
    return index.clause().at(0, "FULLTEXT");
  }

  /** A new index comes last, so once one is added, all that follow it are built anew. */
  private void place(List<IndexClause> wanted, boolean ordered) {
    int after = -1;
    for (IndexClause index : wanted) {
      IndexClause found = first(index, ordered ? after : -1);
      if (found == null) {
        add(index);
        after = Integer.MAX_VALUE;
        continue;
      }
      after = actual.indexes().indexOf(found);
      spare.remove(found);
      if (!found.name().equals(index.name())) {
        clauses.add(
            "RENAME INDEX " + Names.quote(found.name()) + " TO " + Names.quote(index.name()));
      } else if (found.isVisible() != index.isVisible()) {
        clauses.add(
            "ALTER INDEX "
                + Names.quote(index.name())
                + (index.isVisible() ? " VISIBLE" : " INVISIBLE"));
      }
    }
  }

  private @Nullable IndexClause first(IndexClause wanted, int after) {
    List<IndexClause> alike =
        spare.stream()
            .filter(
                index ->
                    actual.indexes().indexOf(index) > after && index.shape().equals(wanted.shape()))
            .toList();
    return alike.stream()
        .filter(index -> isSame(index, wanted))
        .findFirst()
        .or(() -> alike.stream().findFirst())
        .orElse(null);
  }

  /**
   * MySQL can take dropping and adding an index of one name for no change, so the next step names
   * it.
   */
  private void add(IndexClause index) {
    String name = index.name();
    for (int number = 0; !takenNames.add(name); number++) {
      name = TEMPORARY_NAME + number;
    }
    clauses.add("ADD " + index.named(name));
  }
}
