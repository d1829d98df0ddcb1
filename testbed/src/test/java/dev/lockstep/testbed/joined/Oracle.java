package dev.lockstep.testbed.joined;

import static dev.lockstep.testbed.joined.Promise.EVERYTHING_ENDS;
import static dev.lockstep.testbed.joined.Promise.NO_ROW_IS_LOST_UNSAVED;
import static dev.lockstep.testbed.joined.Promise.NO_WITHHELD_VALUE_APPEARS;
import static dev.lockstep.testbed.joined.Promise.TOPICS_ADD_UP;
import static dev.lockstep.testbed.joined.Promise.VERIFIED_MEANS_EQUAL;

import dev.lockstep.testbed.joined.Platform.Status;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Holds the targets and the topics to each {@link Promise} while the source is quiet. It uses no
 * code of the product, and none of its checksums.
 */
final class Oracle {
  /** The columns that every event has, in a form that compares as text. */
  private static final Set<String> PUBLISHED = Set.of("id", "tenant", "note", "parent", "hits");

  /** What keeps a promise from holding at the moment. */
  private record Obstacle(Promise promise, String how) {}

  private final Platform platform;
  private final Shop shop;
  private final Set<Target> sawRows = new HashSet<>();

  Oracle(Platform platform, Shop shop) {
    this.platform = platform;
    this.shop = shop;
  }

  void check(Target target) {
    target.sink.awaitCaughtUp();
    eventually(
        () -> {
          target.followAdvice();
          // A leak would also show as a wrong column or row, which says less.
          checkBinlog(target);
          Map<String, Status> statuses = target.sink.status();
          return unfinished(target, statuses).or(() -> unequal(target, statuses));
        });
    target.damaged = false;
    target.reshaped = false;
    checkNoOtherTableIsVerified(target);
    String tables =
        target.copy.tables().stream()
            .map(table -> target.copy.rows(table).toString())
            .collect(Collectors.joining());
    checkClaims(target, tables + target.sink.displacedRows());
    checkWithheld(target, "the tables or the state", tables + target.sink.storedState());
    checkBinlog(target);
    if (!sawRows.contains(target)) {
      throw new AssertionError("The test finds no row of " + target.sink.name() + " in the binlog");
    }
  }

  void check(Topics topics) {
    List<Table> tables = shop.all().stream().filter(table -> table.innoDb).toList();
    eventually(
        () -> {
          Collection<Map<String, String>> held = topics.rows();
          return tables.stream()
              .flatMap(table -> difference(table, held).stream())
              .findFirst()
              .map(how -> new Obstacle(TOPICS_ADD_UP, how));
        });
    List<String> secrets = Marks.find(Marks.SECRET, 0, topics.publisher.written());
    NO_WITHHELD_VALUE_APPEARS.require(secrets.isEmpty(), () -> "the topics have " + secrets);
  }

  /** Checks what the sink has logged since the last time. Call it before its shape changes. */
  void checkBinlog(Target target) {
    target.sink.readBinlog(
        event -> {
          checkWithheld(target, "the binlog", event);
          if (event.contains(Shop.OUR_NOTE)) {
            sawRows.add(target);
          }
        });
  }

  /** Waits until there is no obstacle. If one stays, its promise is broken. */
  private void eventually(Supplier<Optional<Obstacle>> obstacle) {
    try {
      platform.await("the promises hold", () -> obstacle.get().isEmpty());
    } catch (Promise.Broken e) {
      throw e;
    } catch (AssertionError e) {
      Obstacle last = obstacle.get().orElseThrow(() -> e);
      throw last.promise().broken(last.how() + "\n" + e.getMessage(), e);
    }
  }

  private Optional<Obstacle> unfinished(Target target, Map<String, Status> statuses) {
    for (Table table : target.tables()) {
      Status status = statuses.get(target.nameOf(table));
      boolean aside = target.setsAside(table);
      if (status == null || !(aside ? isSetAside(status) : isVerified(status))) {
        String how =
            "%s.%s should be %s: %s"
                .formatted(
                    target.copy.name(), table.name, aside ? "set aside" : "verified", status);
        return Optional.of(new Obstacle(EVERYTHING_ENDS, how));
      }
    }
    return Optional.empty();
  }

  private Optional<Obstacle> unequal(Target target, Map<String, Status> statuses) {
    Optional<String> difference =
        shop.all().stream()
            .filter(target::replicates)
            .flatMap(
                table -> difference(target, table, statuses.get(target.nameOf(table))).stream())
            .findFirst();
    // A sink learns of damage, and takes a new shape, only with the next pass.
    VERIFIED_MEANS_EQUAL.require(
        difference.isEmpty() || target.damaged || target.reshaped, difference::get);
    return difference.map(how -> new Obstacle(VERIFIED_MEANS_EQUAL, how));
  }

  private static boolean isVerified(Status status) {
    return status.state().equals("verified");
  }

  private static boolean isSetAside(Status status) {
    return status.state().equals("diverged") && status.reason().startsWith("Set aside. ");
  }

  private Optional<String> difference(Target target, Table table, Status status) {
    String copy = target.copy.name() + "." + target.nameOf(table);
    List<String> withheld = withheldColumns(target, table, status);
    List<String> wanted = new ArrayList<>(shop.database.columns(table.name));
    wanted.removeAll(withheld);
    List<String> found = new ArrayList<>(target.columnsOf(table));
    found.remove(Target.OWN);
    if (!found.equals(wanted)) {
      return Optional.of(
          "%s is verified with the columns %s, not %s".formatted(copy, found, wanted));
    }
    return difference(
        copy + " is verified, but",
        texts(target.copy.rows(target.nameOf(table)).stream(), name -> !name.equals(Target.OWN)),
        texts(
            shop.database.rows(table.name).stream()
                .filter(row -> target.rows == Target.Rows.ALL || Target.isOurs(row)),
            name -> !withheld.contains(name)));
  }

  /** A column that the sink did not see coming may be the secret one, for all that it can tell. */
  private List<String> withheldColumns(Target target, Table table, Status status) {
    Predicate<String> inDoubt =
        column ->
            (target.hadGap || table.wasRebuilt)
                && column.startsWith("extra")
                && status.reason().contains("`" + column + "` is withheld");
    return shop.database.columns(table.name).stream()
        .filter(column -> target.columns != Columns.ALL)
        .filter(inDoubt.or(table.secret::equals))
        .toList();
  }

  private Optional<String> difference(Table table, Collection<Map<String, String>> held) {
    Predicate<Map<String, String>> promised = row -> !shop.unpublished.covers(RowId.of(row));
    return difference(
        "a consumer's copy of " + table.name,
        texts(
            held.stream()
                .filter(row -> row.get("home").equals(String.valueOf(table.home)))
                .filter(promised),
            PUBLISHED::contains),
        texts(shop.database.rows(table.name).stream().filter(promised), PUBLISHED::contains));
  }

  private static Optional<String> difference(String what, List<String> found, List<String> wanted) {
    List<String> surplus = new ArrayList<>(found);
    List<String> missing = wanted.stream().filter(row -> !surplus.remove(row)).toList();
    return surplus.isEmpty() && missing.isEmpty()
        ? Optional.empty()
        : Optional.of("%s has %s and lacks %s".formatted(what, surplus, missing));
  }

  private static List<String> texts(Stream<Map<String, String>> rows, Predicate<String> columns) {
    return rows.map(
            row -> {
              Map<String, String> sorted = new TreeMap<>(row);
              sorted.keySet().removeIf(columns.negate());
              return sorted.toString();
            })
        .toList();
  }

  private void checkNoOtherTableIsVerified(Target target) {
    Map<String, Status> others = new TreeMap<>(target.sink.status());
    target.tables().forEach(table -> others.remove(target.nameOf(table)));
    VERIFIED_MEANS_EQUAL.require(
        others.values().stream().noneMatch(Oracle::isVerified),
        () -> target.copy.name() + " has tables that it no longer gets: " + others);
  }

  private static void checkClaims(Target target, String kept) {
    List<String> lost =
        target.claims.stream()
            .filter(Target.Claim::holds)
            .map(Target.Claim::value)
            .filter(value -> !kept.contains(value))
            .toList();
    NO_ROW_IS_LOST_UNSAVED.require(
        lost.isEmpty() || target.sink.wasForced(),
        () ->
            "only %s had %s, which is neither there nor saved".formatted(target.copy.name(), lost));
  }

  private static void checkWithheld(Target target, String place, String text) {
    List<String> found = new ArrayList<>();
    if (target.columns != Columns.ALL) {
      found.addAll(Marks.find(Marks.SECRET, target.columnsSince, text));
    }
    if (target.rows != Target.Rows.ALL) {
      found.addAll(Marks.find(Marks.OTHER_TENANT, target.rowsSince, text));
    }
    NO_WITHHELD_VALUE_APPEARS.require(
        found.isEmpty(),
        () ->
            "%s is in %s of %s: %.300s"
                .formatted(found, place, target.copy.name(), text.replaceAll("\\W+", " ")));
  }
}
