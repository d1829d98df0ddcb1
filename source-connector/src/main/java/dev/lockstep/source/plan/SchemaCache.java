package dev.lockstep.source.plan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.schema.Cascades;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.KeySignature;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The captured tables' definitions. One that is not stale is valid at the stream's current
 * position: the binlog reader invalidates a table when it reaches DDL on it, and only a schema read
 * with no such DDL between its watermarks makes it current again.
 */
public final class SchemaCache {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaCache.class);
  private static final long CATALOG_PATIENCE_MILLIS = 3_000;
  private static final int MAX_VOIDED_READS = 10;

  /** A table's definition, with the layout and key shape that chunk reads need. */
  public record Entry(Message.Schemas.Table described, Layout layout, String keySignature) {
    public static Entry of(Message.Schemas.Table table) {
      return new Entry(table, Layout.of(table.definition()), KeySignature.of(table.definition()));
    }

    /** The entry after a TRUNCATE, which resets the row count and the AUTO_INCREMENT counter. */
    private Entry emptied() {
      return new Entry(
          new Message.Schemas.Table(described.definition(), 0, null, null, described.withheld()),
          layout,
          keySignature);
    }
  }

  /** The binlog reader looks into this for every row, without the monitor. */
  private final Map<TableId, Entry> known = new ConcurrentHashMap<>();

  /**
   * The tables that are set aside, each with its reason. One whose foreign keys matter is in {@link
   * #known} too.
   */
  private final Map<TableId, String> obstacles = new ConcurrentHashMap<>();

  private final Set<TableId> stale = new HashSet<>();
  private final Set<TableId> beingRead = new HashSet<>();
  private final Set<TableId> renamedMeanwhile = new HashSet<>();
  private final Set<TableId> truncated = new HashSet<>();

  /** For each stale table, how many reads of its definition in a row DDL has made obsolete. */
  private final Map<TableId, Integer> voidedReads = new HashMap<>();

  private final ForeignKeyIndex foreignKeys = new ForeignKeyIndex();
  private boolean catalogWanted = true;
  private boolean databasesStale;
  private long catalogDue = Long.MAX_VALUE;
  private volatile boolean announced;

  public synchronized void invalidate(Collection<TableId> tables) {
    stale.addAll(tables);
    notifyAll();
  }

  /**
   * A TRUNCATE leaves the definition as it is, so it neither voids a read of it nor holds up the
   * table's chunks. The definition is announced again, as after any DDL.
   */
  public synchronized void truncated(TableId table) {
    (known.containsKey(table) || beingRead.contains(table) ? truncated : stale).add(table);
    notifyAll();
  }

  /** Invalidates a table whose rows do not match its definition, as after unlogged DDL. */
  void check(Layout layout) {
    Entry entry = known.get(layout.table());
    if (announced
        && (entry == null || !layout.fingerprint().equals(entry.layout().fingerprint()))
        && !isSetAside(layout.table())) {
      synchronized (this) {
        if (!isStale(layout.table())) {
          invalidate(List.of(layout.table()));
        }
      }
    }
  }

  /** A database was created or altered. */
  public synchronized void invalidateDatabases() {
    databasesStale = true;
    notifyAll();
  }

  /** Returns whether a database was created or altered since the last call. */
  public synchronized boolean takeStaleDatabases() {
    boolean taken = databasesStale;
    databasesStale = false;
    return taken;
  }

  /** Asks for a schema record of all tables. */
  synchronized void wantCatalog() {
    catalogWanted = true;
    notifyAll();
  }

  public synchronized boolean isCatalogWanted() {
    return catalogWanted;
  }

  /**
   * Waits until the wanted catalog is taken. That happens under the stream's lock, so whoever gets
   * the lock next writes after the record.
   */
  public synchronized void awaitCatalog() throws InterruptedException {
    while (catalogWanted) {
      wait();
    }
  }

  /** Waits until the run's first schema record has been written. */
  public synchronized void awaitAnnounced() throws InterruptedException {
    while (!announced) {
      wait();
    }
  }

  /** All tables, each after those whose changes cascade to it. */
  synchronized List<TableId> inCopyOrder() {
    Map<TableId, Integer> depths = new HashMap<>();
    for (TableId table : known.keySet()) {
      Set<TableId> withAncestors = new HashSet<>(cascades().ancestors(table));
      withAncestors.add(table);
      depths.put(table, withAncestors.size());
    }
    return known.keySet().stream()
        .filter(table -> !isSetAside(table))
        .sorted()
        .sorted(Comparator.comparing(depths::get))
        .toList();
  }

  public Cascades cascades() {
    return foreignKeys.cascades();
  }

  /** The database's captured tables, including those whose definitions are not read yet. */
  public synchronized List<TableId> inDatabase(String database) {
    return Stream.of(known.keySet(), obstacles.keySet(), stale, beingRead)
        .flatMap(Set::stream)
        .filter(table -> table.database().equals(database))
        .toList();
  }

  /**
   * The tables whose foreign keys refer to one of these. Renaming a parent or its columns changes
   * their definitions too.
   */
  public synchronized List<TableId> referringTo(Collection<TableId> parents) {
    return foreignKeys.childrenOf(parents);
  }

  /**
   * Notes that these tables or their columns were renamed. Returns whether any definition is stale
   * or unread, and so might have a foreign key to them.
   */
  public synchronized boolean renamed(Collection<TableId> parents) {
    if (!beingRead.isEmpty()) {
      renamedMeanwhile.addAll(parents);
    }
    return !announced || !beingRead.isEmpty() || !stale.isEmpty();
  }

  private static boolean refersTo(Entry table, Collection<TableId> parents) {
    return table.described().definition().foreignKeys().stream()
        .anyMatch(key -> parents.contains(key.parent()));
  }

  /** The latest definition that was read, even if it is stale. */
  public synchronized @Nullable TableDefinition definition(TableId table) {
    Entry latest = known.get(table);
    return latest == null ? null : latest.described().definition();
  }

  public synchronized boolean mayExist(TableId table) {
    return (known.containsKey(table) && !isSetAside(table)) || isStale(table);
  }

  public boolean isSetAside(TableId table) {
    return obstacles.containsKey(table);
  }

  /** Reads again those of these tables that are captured. */
  public synchronized void refresh(Collection<TableId> tables) {
    invalidate(
        tables.stream().filter(table -> known.containsKey(table) || isSetAside(table)).toList());
  }

  /** Returns null if the table is unknown, or if it or any table that cascades to it is stale. */
  public synchronized @Nullable Entry getIfCurrent(TableId table) {
    return isStale(table)
            || isSetAside(table)
            || cascades().ancestors(table).stream().anyMatch(this::isStale)
        ? null
        : known.get(table);
  }

  /** Whether DDL on the table, or on one that cascades to it, comes faster than it can be read. */
  synchronized boolean keepsChanging(TableId table) {
    return Stream.concat(Stream.of(table), cascades().ancestors(table).stream())
        .anyMatch(each -> voidedReads.getOrDefault(each, 0) >= MAX_VOIDED_READS);
  }

  private boolean isStale(TableId table) {
    return stale.contains(table) || beingRead.contains(table);
  }

  public synchronized boolean invalidatedAgain(TableId table) {
    return stale.contains(table);
  }

  public boolean announced() {
    return announced;
  }

  /** Returns whether there are definitions to read or to announce, after waiting for that. */
  @SuppressWarnings("WaitNotInLoop") // Coming back early with no work is fine.
  public synchronized boolean awaitWork(Duration limit) throws InterruptedException {
    if (!hasWork()) {
      wait(limit.toMillis());
    }
    return hasWork();
  }

  private boolean hasWork() {
    return catalogWanted
        || databasesStale
        || !stale.isEmpty()
        || !beingRead.isEmpty()
        || !truncated.isEmpty();
  }

  public synchronized Set<TableId> names() {
    return new HashSet<>(known.keySet());
  }

  /** Starts a schema read at its low watermark. Returns the stale tables, which it must read. */
  public synchronized Set<TableId> beginReading() {
    beingRead.addAll(stale);
    stale.clear();
    return new TreeSet<>(beingRead);
  }

  /**
   * Ends a schema read at its high watermark. Stores and returns the definitions found, except
   * those that were invalidated again meanwhile. It also returns the truncated tables.
   */
  public synchronized Set<TableId> endReading(
      Set<TableId> read, Map<TableId, Entry> found, Map<TableId, String> unreplicable) {
    Set<TableId> current = new TreeSet<>();
    for (TableId id : read) {
      Entry table = found.get(id);
      if (table != null && refersTo(table, renamedMeanwhile)) {
        stale.add(id);
      }
      if (stale.contains(id)) {
        voidedReads.merge(id, 1, Integer::sum);
        continue;
      }
      voidedReads.remove(id);
      String obstacle = unreplicable.get(id);
      if (obstacle == null) {
        obstacles.remove(id);
      } else if (!obstacle.equals(obstacles.put(id, obstacle))) {
        LOG.warn("Setting {} aside, while all other tables flow on. {}", id, obstacle);
      }
      if (table != null || obstacle != null) {
        current.add(id);
      }
      TableDefinition before = definition(id);
      if (table == null) {
        known.remove(id);
      } else {
        known.put(id, table);
      }
      foreignKeys.replace(id, before, definition(id));
    }
    for (TableId id : truncated) {
      if (known.computeIfPresent(id, (same, table) -> table.emptied()) != null
          && !stale.contains(id)) {
        current.add(id);
      }
    }
    truncated.clear();
    beingRead.clear();
    renamedMeanwhile.clear();
    foreignKeys.refresh(this::definition);
    return current;
  }

  /** All tables: those whose definitions are current, and those that DDL has left stale. */
  public record Listing(Set<TableId> current, List<TableId> pending) {}

  /**
   * Returns null unless the catalog is wanted and due. The catalog waits for stale tables only for
   * a while, since DDL that never pauses would otherwise keep every table from being copied.
   *
   * @param now in milliseconds
   */
  public synchronized @Nullable Listing takeCatalog(long now) {
    if (!catalogWanted) {
      return null;
    }
    catalogDue = Math.min(catalogDue, now + CATALOG_PATIENCE_MILLIS);
    if (!stale.isEmpty() && now < catalogDue) {
      return null;
    }
    catalogDue = Long.MAX_VALUE;
    catalogWanted = false;
    announced = true;
    notifyAll();
    Set<TableId> current = new TreeSet<>(known.keySet());
    current.addAll(obstacles.keySet());
    current.removeAll(stale);
    return new Listing(current, stale.stream().sorted().toList());
  }

  public synchronized List<Message.Schemas.Table> replicable(Set<TableId> names) {
    return names.stream()
        .filter(name -> !isSetAside(name))
        .map(known::get)
        .filter(Objects::nonNull)
        .map(Entry::described)
        .toList();
  }

  public synchronized List<Message.Schemas.SetAside> setAside(Set<TableId> names) {
    return names.stream()
        .filter(this::isSetAside)
        .map(name -> new Message.Schemas.SetAside(name, requireNonNull(obstacles.get(name))))
        .toList();
  }
}
