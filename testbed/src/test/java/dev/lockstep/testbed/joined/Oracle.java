package dev.lockstep.testbed.joined;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.Pipeline;
import dev.lockstep.testbed.server.MySqlServer;
import dev.lockstep.testbed.state.StateRow;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Holds a target to the promises. It uses no code of the product, and none of its checksums. */
final class Oracle {
  private final Pipeline pipeline;
  private final Shop shop;
  private final MySqlServer server;
  private final Set<Target> sawRows = new HashSet<>();
  private String lastObstacle = "";

  Oracle(Pipeline pipeline, Shop shop) {
    this.pipeline = pipeline;
    this.shop = shop;
    server = pipeline.sink().target();
  }

  /** Waits until each table has come to its end, and checks all. The source must be quiet. */
  void check(Target target) {
    String name = target.sink.database();
    try {
      pipeline.await(
          "each table of " + name + " has come to its end",
          () -> {
            target.removeHiddenRowsIfAsked();
            return hasEnded(target);
          });
    } catch (AssertionError e) {
      throw new AssertionError(name + ": " + lastObstacle + "\n" + e.getMessage(), e);
    }
    target.damaged = false;
    target.reshaped = false;
    checkClaims(target);
    assertThat(target.sink.tableStatus().entrySet())
        .as("the tables of %s that the source no longer has", name)
        .filteredOn(row -> shop.all().stream().noneMatch(t -> t.name.equals(row.getKey())))
        .noneMatch(row -> row.getValue().text("state").equals("verified"));
    String all = Contents.of(server, name) + Contents.of(server, target.stateDatabase());
    checkWithheld(target, "the tables or the state", all);
    checkBinlog(target);
    assertThat(sawRows).as("the sinks whose rows were found in the binlog").contains(target);
  }

  /** Checks what the sink has logged since the last time. Call it before its shape changes. */
  void checkBinlog(Target target) {
    target.binlog.readOn(
        bytes -> {
          String about = bytes.substring(0, Math.min(60, bytes.length())).replaceAll("\\W+", " ");
          checkWithheld(target, "the binlog's event for " + about, bytes);
          if (bytes.contains(Shop.OUR_NOTE)) {
            sawRows.add(target);
          }
        });
  }

  private boolean hasEnded(Target target) {
    Map<String, StateRow> status = target.sink.tableStatus();
    for (Table table : shop.all()) {
      StateRow row = status.get(table.name);
      if (row == null || !isFinal(target, table, row)) {
        lastObstacle =
            "%s should be %s: %s"
                .formatted(table.name, target.setsAside(table) ? "set aside" : "verified", row);
        return false;
      }
    }
    lastObstacle = "";
    for (Table table : shop.all()) {
      try {
        if (!target.setsAside(table)) {
          compare(target, table, status.get(table.name).text("reason"));
        }
      } catch (AssertionError difference) {
        if (target.damaged || target.reshaped) {
          lastObstacle = String.valueOf(difference.getMessage());
          return false;
        }
        throw difference;
      }
    }
    return true;
  }

  private static boolean isFinal(Target target, Table table, StateRow status) {
    String state = status.text("state");
    return target.setsAside(table)
        ? state.equals("diverged") && status.text("reason").startsWith("Set aside. ")
        : state.equals("verified");
  }

  private void compare(Target target, Table table, String reason) {
    String copy = target.sink.database() + "." + table.name;
    List<String> columns =
        new ArrayList<>(Contents.columns(pipeline.source(), pipeline.database(), table.name));
    if (target.columns != Columns.ALL) {
      columns.remove(table.secret);
      // A column that the sink did not see coming may be the secret one, for all that it can tell.
      columns.removeIf(
          column ->
              (target.hadGap || table.rebuilds > 0)
                  && column.startsWith("extra")
                  && reason.contains("`" + column + "` is withheld"));
    }
    assertThat(target.columnsOf(table))
        .as("the columns of %s, which is verified (%s)", copy, reason)
        .filteredOn(column -> !column.equals(Target.OWN))
        .isEqualTo(columns);
    assertThat(Contents.rows(server, copy, columns, "TRUE"))
        .as("the rows of %s, which is verified", copy)
        .containsExactlyElementsOf(
            Contents.rows(
                pipeline.source(),
                pipeline.database() + "." + table.name,
                columns,
                target.rows == Target.Rows.ALL ? "TRUE" : "tenant = 1"));
  }

  private void checkClaims(Target target) {
    String kept =
        Contents.of(server, target.sink.database())
            + server.column("SELECT row_data FROM " + target.stateDatabase() + ".displaced_rows");
    assertThat(target.claims.stream().filter(Target.Claim::holds).map(Target.Claim::value))
        .as("what only %s had, and is neither there nor saved", target.sink.database())
        .filteredOn(value -> !kept.contains(value))
        .isEmpty();
  }

  private static void checkWithheld(Target target, String place, String text) {
    if (target.columns != Columns.ALL) {
      assertThat(Marks.find(Marks.SECRET, target.columnsSince, text))
          .as("withheld values in %s of %s", place, target.sink.database())
          .isEmpty();
    }
    if (target.rows != Target.Rows.ALL) {
      assertThat(Marks.find(Marks.OTHER_TENANT, target.rowsSince, text))
          .as("the other tenant's rows in %s of %s", place, target.sink.database())
          .isEmpty();
    }
  }
}
