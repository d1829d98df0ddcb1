package dev.lockstep.sink.diff;

import dev.lockstep.common.schema.CreateTable;
import dev.lockstep.common.schema.IndexClause;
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
        if (index.isUnique() || mentionsAny(index, droppedColumns)) {
          findings.fix(index.drop());
        }
      }
    }
    boolean reorder = wanted.key().filter(key -> isOutranked(key, wanted, actual)).isPresent();
    if (reorder) {
      findings.differ("another unique key comes first, and so identifies the rows");
    }
    boolean copy = false;
    for (IndexClause index : wanted.indexes()) {
      IndexClause found = named(actual, index.name()).orElse(null);
      boolean stale = (reorder && index.isUnique()) || mentionsAny(index, droppedColumns);
      if (found != null && found.shape().equals(index.shape())) {
        if (found.isVisible() != index.isVisible()) {
          findings.differ(describe(index, found));
          if (!stale) {
            String visibility = index.isVisible() ? " VISIBLE" : " INVISIBLE";
            findings.fix("ALTER INDEX " + Names.quote(found.name()) + visibility);
          }
        }
      } else if (hasImplicitTwin(index, wanted, actual)) {
        stale |= found != null && mentionsAny(found, droppedColumns);
      } else {
        findings.differ(found == null ? index + " is missing" : describe(index, found));
        stale = true;
      }
      if (stale) {
        if (found != null) {
          findings.fix(found.drop());
          copy |= found.hasPartsOf(index);
        }
        findings.fix("ADD " + index);
      }
    }
    // An in-place ALTER treats dropping and adding an index over the same columns as no change.
    if (copy) {
      findings.fix("ALGORITHM=COPY");
    }
  }

  private static String describe(IndexClause wanted, IndexClause actual) {
    return "key %s is %s, not %s".formatted(Names.quote(wanted.name()), actual, wanted);
  }

  private static boolean mentionsAny(IndexClause index, List<String> columns) {
    return columns.stream().anyMatch(index::mentions);
  }

  /** Whether another of the source's unique keys would identify the target's rows. */
  private static boolean isOutranked(IndexClause key, CreateTable wanted, CreateTable actual) {
    return !key.isPrimary()
        && actual.indexes().stream()
            .flatMap(index -> named(wanted, index.name()).stream())
            .filter(wanted::identifiesRows)
            .findFirst()
            .filter(first -> !first.shape().equals(key.shape()))
            .isPresent();
  }

  /**
   * MySQL replaces an index that it has made for a foreign key by any new one that serves the key,
   * such as one that the target's owner adds.
   */
  private static boolean hasImplicitTwin(
      IndexClause index, CreateTable wanted, CreateTable actual) {
    return !index.isUnique()
        && wanted.foreignKeys().stream()
            .filter(key -> key.isServedBy(index))
            .anyMatch(
                key ->
                    actual.indexes().stream()
                        .anyMatch(
                            other ->
                                other.shape().equals(index.shape())
                                    || (index.parts().size() == key.columns().items().size()
                                        && key.isServedBy(other))));
  }

  private static Optional<IndexClause> named(CreateTable table, String name) {
    return table.indexes().stream().filter(i -> i.name().equalsIgnoreCase(name)).findFirst();
  }
}
