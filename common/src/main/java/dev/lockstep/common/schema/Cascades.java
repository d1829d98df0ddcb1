package dev.lockstep.common.schema;

import static java.util.Objects.requireNonNull;

import dev.lockstep.common.table.ForeignKey;
import dev.lockstep.common.table.KeyPart;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.Names;
import dev.lockstep.common.table.TableDefinition;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The foreign keys among some tables that change child rows when a parent row changes. */
public final class Cascades {
  /** A cascading foreign key, with the table that has it. */
  public record Edge(TableId child, ForeignKey key) {

    /** What deleting the parent row ({@code after} null) or updating it does through this key. */
    public ForeignKey.Action actionFor(Layout parent, Row before, @Nullable Row after) {
      if (after == null) {
        return key.onDelete();
      }
      List<Integer> referenced = parent.positionsOf(key.parentColumns());
      return before.project(referenced).equals(after.project(referenced))
          ? ForeignKey.Action.NONE
          : onUpdate();
    }

    /** Within one table InnoDB takes any action on update for RESTRICT. */
    public ForeignKey.Action onUpdate() {
      return child.equals(key.parent()) ? ForeignKey.Action.NONE : key.onUpdate();
    }
  }

  private final Map<TableId, List<Edge>> byParent = new HashMap<>();
  private final Map<TableId, List<Edge>> byChild = new HashMap<>();

  /** The answers of {@link #from}, which are kept since each takes a parse of the parent. */
  private final Map<TableId, List<Edge>> ordered = new ConcurrentHashMap<>();

  private final Map<TableId, TableDefinition> definitions = new HashMap<>();
  private final UnaryOperator<TableId> onSource;

  public Cascades(Collection<TableDefinition> tables) {
    this(UnaryOperator.identity());
    tables.forEach(table -> put(table.id(), table));
  }

  /**
   * For target tables. InnoDB orders foreign keys by name, so {@code onSource} gives each table's
   * name on the source, where the order was decided.
   */
  public Cascades(UnaryOperator<TableId> onSource) {
    this.onSource = onSource;
  }

  /** Adds a table, or replaces the one of this name. */
  public void put(TableId name, TableDefinition table) {
    remove(name);
    definitions.put(name, table);
    for (ForeignKey key : table.foreignKeys()) {
      if (key.cascades()) {
        Edge edge = new Edge(name, key);
        byParent.computeIfAbsent(key.parent(), parent -> new ArrayList<>()).add(edge);
        byChild.computeIfAbsent(name, child -> new ArrayList<>()).add(edge);
        ordered.remove(key.parent());
      }
    }
  }

  /** Forgets a table and its foreign keys. Those of its children stay. */
  public void remove(TableId name) {
    definitions.remove(name);
    for (Edge edge : byChild.getOrDefault(name, List.of())) {
      byParent.computeIfPresent(
          edge.key().parent(),
          (parent, edges) -> edges.remove(edge) && edges.isEmpty() ? null : edges);
      ordered.remove(edge.key().parent());
    }
    byChild.remove(name);
    ordered.remove(name);
  }

  private List<Edge> inInnoDbOrder(TableId parent) {
    List<Edge> edges = new ArrayList<>(requireNonNull(byParent.get(parent)));
    TableDefinition definition = definitions.get(parent);
    if (definition != null && edges.size() > 1) {
      CreateTable table = CreateTableParser.parse(definition);
      edges.sort(
          Comparator.comparing((Edge edge) -> table.firstIndexOn(edge.key().parentColumns().get(0)))
              .thenComparing(edge -> innoDbName(edge, onSource.apply(edge.child()))));
    }
    return List.copyOf(edges);
  }

  private static String innoDbName(Edge edge, TableId child) {
    return child.database() + "/" + Names.respelled(edge.key().name(), edge.child(), child);
  }

  /** Why a parent's change could alter the table's rows unseen; null if none could. */
  public static @Nullable String parentOutOfScope(
      TableDefinition table, Predicate<TableId> inScope) {
    for (ForeignKey key : table.foreignKeys()) {
      if (key.cascades() && !inScope.test(key.parent())) {
        return "Foreign key %s of %s cascades from %s, which is out of scope. MySQL may leave a cascade out of the binlog, so the child can only be followed together with its parent. Include the parent, or exclude the child."
            .formatted(Names.quote(key.name()), table.id(), key.parent());
      }
    }
    return null;
  }

  /** The other tables that this one's cascades reach, and whose cascades reach it. */
  public Set<TableId> cycleWith(TableId table) {
    Set<TableId> others = new TreeSet<>(ancestors(table));
    others.retainAll(descendants(table));
    others.remove(table);
    return others;
  }

  /**
   * In the order in which InnoDB acts, by the parent's index and then by name. That decides the
   * outcome where two keys share a column.
   */
  public List<Edge> from(TableId parent) {
    return byParent.containsKey(parent)
        ? ordered.computeIfAbsent(parent, this::inInnoDbOrder)
        : List.of();
  }

  /** Whether deleting the row ({@code after} null) or updating it acts on any child. */
  public boolean fires(Layout parent, Row before, @Nullable Row after) {
    for (Edge edge : from(parent.table())) {
      if (edge.actionFor(parent, before, after) != ForeignKey.Action.NONE) {
        return true;
      }
    }
    return false;
  }

  /** Every edge on a path that ends at the table. */
  public List<Edge> leadingTo(TableId table) {
    return reach(table, byChild, edge -> edge.key().parent());
  }

  /** The tables whose changes can reach this one. It is among them if it lies on a cycle. */
  public Set<TableId> ancestors(TableId table) {
    return leadingTo(table).stream().map(edge -> edge.key().parent()).collect(Collectors.toSet());
  }

  /** The tables that this one's changes can reach. It is among them if it lies on a cycle. */
  public Set<TableId> descendants(TableId table) {
    return reach(table, byParent, Edge::child).stream()
        .map(Edge::child)
        .collect(Collectors.toSet());
  }

  /**
   * Whether cascades from several of the table's rows can end differently in another order. They
   * can where SET NULL empties a column that a second foreign key uses.
   */
  public boolean rowOrderMattersFrom(TableId table) {
    return reach(table, byParent, Edge::child).stream().anyMatch(this::emptiesAnotherKey);
  }

  private boolean emptiesAnotherKey(Edge edge) {
    ForeignKey key = edge.key();
    if (key.onDelete() != ForeignKey.Action.SET_NULL
        && edge.onUpdate() != ForeignKey.Action.SET_NULL) {
      return false;
    }
    return Stream.concat(
            byChild.getOrDefault(edge.child(), List.of()).stream()
                .filter(other -> !other.equals(edge))
                .flatMap(other -> other.key().columns().stream()),
            from(edge.child()).stream().flatMap(onward -> onward.key().parentColumns().stream()))
        .anyMatch(name -> key.columns().stream().anyMatch(name::equalsIgnoreCase));
  }

  /**
   * Whether a cascade can force a sink to restart a partial copy of the table: the table lies on a
   * cycle of cascades, or ON UPDATE CASCADE can change its key.
   */
  public boolean mayRestartCopyOf(TableDefinition table) {
    return ancestors(table.id()).contains(table.id())
        || byChild.getOrDefault(table.id(), List.of()).stream()
            .filter(edge -> edge.onUpdate() == ForeignKey.Action.CASCADE)
            .flatMap(edge -> edge.key().columns().stream())
            .anyMatch(
                name -> table.key().stream().map(KeyPart::column).anyMatch(name::equalsIgnoreCase));
  }

  private static List<Edge> reach(
      TableId start, Map<TableId, List<Edge>> edges, Function<Edge, TableId> farEnd) {
    List<Edge> reached = new ArrayList<>(edges.getOrDefault(start, List.of()));
    Set<TableId> seen = new HashSet<>(Set.of(start));
    for (int i = 0; i < reached.size(); i++) {
      TableId next = farEnd.apply(reached.get(i));
      if (seen.add(next)) {
        reached.addAll(edges.getOrDefault(next, List.of()));
      }
    }
    return reached;
  }
}
