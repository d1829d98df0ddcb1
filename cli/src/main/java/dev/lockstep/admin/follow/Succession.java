package dev.lockstep.admin.follow;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.lockstep.admin.connect.Cluster;
import dev.lockstep.admin.connect.Connector;
import dev.lockstep.admin.objects.AdminSession;
import dev.lockstep.admin.objects.Migration;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of the old primary's connectors. A journal stores it, so it holds only names, and
 * its components' names are part of the format.
 *
 * @param renamed the new primary's name of each database that has another one there
 * @param renamesTables whether a table has another name there too, which no follower's lists can be
 *     translated to
 */
public record Succession(
    WayBack wayBack, List<Feed> feeds, Map<String, String> renamed, boolean renamesTables) {

  /**
   * One source of the old primary, with its readers.
   *
   * @param moved its sinks on the new primary
   * @param followers its other readers that are to be repointed
   * @param staying those that must be repointed later, each with the reason
   * @param successor null if nothing is to read the new primary's changes
   */
  public record Feed(
      String source,
      String topic,
      List<String> moved,
      List<String> followers,
      Map<String, String> staying,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Successor successor) {}

  /**
   * The source on the new primary.
   *
   * @param databases its {@code database.include.list}
   * @param leftOut patterns of the tables that have not moved, by the new primary's names
   * @param waysBack for each moved sink, the one that writes its tables on the old primary
   */
  public record Successor(
      String source,
      String topic,
      List<String> databases,
      List<String> leftOut,
      Map<String, String> waysBack) {}

  /** It changes nothing. {@code old} is null if the old primary must not be asked. */
  public static Succession plan(
      Cluster cluster,
      Migration migration,
      @Nullable AdminSession old,
      AdminSession next,
      WayBack wayBack)
      throws SQLException, InterruptedException {
    return new SuccessionPlanner(cluster.everything(), migration, old, next, wayBack).plan();
  }

  /** That of a journal from a version which moved one pair, and repointed nothing. */
  public static Succession ofOnePair(
      Migration migration, String reverseSink, String topic, List<String> leftOut) {
    Connector source = migration.source();
    String sink = migration.sink().name();
    Successor successor =
        new Successor(
            reverseSink + "-source",
            topic,
            SuccessionPlanner.databases(migration, source).entries(),
            leftOut,
            Map.of(sink, reverseSink));
    return new Succession(
        WayBack.NOW,
        List.of(
            new Feed(source.name(), source.topic(), List.of(sink), List.of(), Map.of(), successor)),
        SuccessionPlanner.renamed(migration),
        false);
  }

  /** This plan once the old primary is lost, so that its way back must wait for its return. */
  public Succession later() {
    return wayBack == WayBack.NOW
        ? new Succession(WayBack.LATER, feeds, renamed, renamesTables)
        : this;
  }

  /** The sinks that write to the old primary. */
  public List<String> waysBack() {
    return successors().flatMap(each -> each.waysBack().values().stream()).sorted().toList();
  }

  /** The sources on the new primary. */
  public List<String> sources() {
    return successors().map(Successor::source).toList();
  }

  public Stream<Successor> successors() {
    return feeds.stream().flatMap(feed -> Stream.ofNullable(feed.successor()));
  }

  Renaming renaming() {
    return new Renaming(renamed);
  }

  /** What {@link Handover} will do, for the operator. */
  public List<String> steps() {
    List<String> steps = new ArrayList<>();
    for (Feed feed : feeds) {
      Successor successor = feed.successor();
      if (successor != null) {
        steps.add(
            "Start source '%s' on the new side, with the topic %s."
                .formatted(successor.source(), successor.topic()));
        successor.waysBack().values().stream().sorted().map(this::stepOf).forEach(steps::add);
      }
      if (!feed.followers().isEmpty()) {
        steps.add(
            "Repoint %s to that topic, with no copy."
                .formatted(String.join(", ", feed.followers())));
      }
    }
    for (Feed feed : feeds) {
      List<String> finished = new ArrayList<>(feed.moved());
      if (feed.staying().isEmpty()) {
        finished.addAll(List.of(feed.source(), "the topic " + feed.topic()));
      } else {
        steps.add("Stop %s, and keep its topic %s.".formatted(feed.source(), feed.topic()));
      }
      if (!finished.isEmpty()) {
        String unless =
            wayBack == WayBack.LATER
                ? " A topic stays if it holds commits that the new side lacks."
                : "";
        steps.add("Delete %s.%s".formatted(String.join(", ", finished), unless));
      }
    }
    return steps;
  }

  private String stepOf(String sink) {
    return (wayBack == WayBack.NOW
            ? "Start sink '%s', which keeps the old side equal to the new one."
            : "Leave sink '%s' stopped, for the old side's return.")
        .formatted(sink);
  }
}
