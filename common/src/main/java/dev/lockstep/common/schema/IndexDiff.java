package dev.lockstep.common.schema;

import dev.lockstep.common.table.Names;
import java.util.List;
import java.util.Optional;

/** Compares two tables' indexes. The target may have more, unless they are unique. */
final class IndexDiff {
  private IndexDiff() {}

  static void compare(
      CreateTable wanted, CreateTable actual, List<String> droppedColumns, Findings findings) {
    for (IndexClause index : actual.indexes()) {
      if (named(wanted, index.name()).isEmpty()) {
        if (index.isUnique()) {
          findings.differ(index + " is not on the source");
        }
        if (index.isUnique() || droppedColumns.stream().anyMatch(index::mentions)) {
          findings.fix(index.drop());
        }
      }
    }
    boolean reorder = wanted.key().filter(key -> isOutranked(key, wanted, actual)).isPresent();
    if (reorder) {
      findings.differ("another unique key comes first, and so identifies the rows");
    }
    for (IndexClause index : wanted.indexes()) {
      IndexClause found = named(actual, index.name()).orElse(null);
      boolean agrees =
          (found != null && found.shape().equals(index.shape()))
              || hasImplicitTwin(index, wanted, actual);
      if (!agrees) {
        findings.differ(
            found == null
                ? index + " is missing"
                : "key %s is %s, not %s".formatted(Names.quote(index.name()), found, index));
      }
      if (!agrees
          || (reorder && index.isUnique())
          || droppedColumns.stream().anyMatch(index::mentions)
          || (found != null && droppedColumns.stream().anyMatch(found::mentions))) {
        if (found != null) {
          findings.fix(found.drop());
        }
        findings.fix("ADD " + index);
      }
    }
  }

  /** Whether another of the source's unique keys identifies the target's rows. */
  private static boolean isOutranked(IndexClause key, CreateTable wanted, CreateTable actual) {
    return !key.isPrimary()
        && actual
            .key()
            .filter(other -> !other.shape().equals(key.shape()))
            .flatMap(other -> named(wanted, other.name()))
            .filter(other -> !other.name().equals(key.name()))
            .isPresent();
  }

  /**
   * MySQL renames and replaces an index that it made itself for a foreign key, but not its copy on
   * a target. So the same ALTER can leave such an index under two names.
   */
  private static boolean hasImplicitTwin(IndexClause index, CreateTable wanted, CreateTable actual) {
    return !index.isUnique()
        && wanted.foreignKeys().stream()
            .anyMatch(key -> index.parts().get(0).mentions(key.columns().get(0).value()))
        && actual.indexes().stream().anyMatch(other -> other.shape().equals(index.shape()));
  }

  private static Optional<IndexClause> named(CreateTable table, String name) {
    return table.indexes().stream().filter(i -> i.name().equalsIgnoreCase(name)).findFirst();
  }
}
