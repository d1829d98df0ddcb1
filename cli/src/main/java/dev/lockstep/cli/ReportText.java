package dev.lockstep.cli;

import dev.lockstep.admin.Words;
import dev.lockstep.admin.state.EtaEstimator;
import dev.lockstep.admin.state.RowCount;
import dev.lockstep.admin.status.Report;
import dev.lockstep.admin.status.Rescue;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Renders a {@link Report} as text. */
final class ReportText {
  private final List<String> lines = new ArrayList<>();
  private final Instant now;

  private ReportText(Instant now) {
    this.now = now;
  }

  static List<String> lines(Report report) {
    ReportText text = new ReportText(report.time());
    String topic = null;
    for (Report.Entry entry : report.connectors()) {
      if (!entry.topic().equals(topic)) {
        topic = entry.topic();
        text.lines.add("topic " + topic);
      }
      text.connector(entry);
    }
    return text.lines.stream().map(String::stripTrailing).toList();
  }

  private void connector(Report.Entry entry) {
    lines.add(
        "  %s %s: %s, task %s"
            .formatted(entry.role(), entry.name(), entry.state(), entry.taskState()));
    Stream.of(entry.failure(), entry.error())
        .filter(Objects::nonNull)
        .flatMap(String::lines)
        .forEach(line -> lines.add("    ! " + line));
    if (entry.waiting() != null) {
      lines.add("    " + Words.waiting(entry.waiting(), now));
    }
    entry.problems().forEach(problem -> lines.add("    ! " + problem));
    entry.advice().forEach(advice -> lines.add("    > " + advice));
    if (entry.target() != null) {
      target(entry.target());
    }
  }

  private void target(Report.Target target) {
    if (target.position() == null) {
      lines.add("    target " + target.address() + ", nothing applied yet");
    } else {
      String lag =
          target.lagMs() == null ? "unknown" : Words.brief(Duration.ofMillis(target.lagMs()));
      String delay =
          target.delayMs() == 0
              ? ""
              : " beyond its delay of " + Words.brief(Duration.ofMillis(target.delayMs()));
      lines.add(
          "    target %s, lag %s%s, at %s"
              .formatted(target.address(), lag, delay, target.position()));
    }
    if (target.lagReference() != null) {
      target.lagReference().caveat().ifPresent(caveat -> lines.add("    lag is " + caveat));
    }
    if (target.waiting() != null) {
      lines.add("    " + Words.waiting(target.waiting(), now));
    }
    if (target.oldestProofMs() != null) {
      lines.add(
          "    oldest proof " + Words.brief(Duration.ofMillis(target.oldestProofMs())) + " ago");
    } else if (target.tablesUnverified() > 0) {
      lines.add(
          "    oldest proof: none, "
              + Words.count(target.tablesUnverified(), "table")
              + " not verified");
    }
    if (target.arrival() != null) {
      lines.add("    " + target.arrival());
    } else if (target.stopPoint() != null) {
      lines.add(
          target.stopPoint().before().entrySet().stream()
              .map(point -> "stop.before." + point.getKey() + "=" + point.getValue())
              .collect(Collectors.joining(" or ", "    will stop at ", ", and is not there yet")));
    }
    if (target.rescue() != null) {
      lines.add("    " + rescue(target.rescue()));
    }
    if (target.tables().stream().filter(Report.Table::copying).count() > 1) {
      lines.add("    copy " + bar(target.rowsCopied(), target.rowsLeft(), target.msLeft()));
    }
    if (!target.tables().isEmpty()) {
      List<List<String>> rows = new ArrayList<>();
      rows.add(List.of("TABLE", "STATE", "ROWS", "LAST VERIFIED", ""));
      target.tables().forEach(table -> rows.add(cells(table)));
      columns(rows);
    }
  }

  static String rescue(Rescue rescue) {
    if (rescue.possible() == null) {
      return "point-in-time rescue: unknown, since Kafka did not say where the topic begins";
    } else if (rescue.possible()) {
      return "point-in-time rescue: possible, from the whole copy that began at "
          + rescue.copyBegan();
    }
    return "point-in-time rescue: %s; lockstep recopy --all writes one"
        .formatted(
            rescue.copyBegan() == null
                ? "this sink knows of no whole copy in the topic"
                : "not possible, since the topic no longer holds a whole copy");
  }

  private List<String> cells(Report.Table table) {
    List<String> notes = new ArrayList<>();
    if (table.copying()) {
      notes.add(bar(table.rowsCopied(), table.rowsLeft(), table.msLeft()));
    }
    if (!table.replicated()) {
      notes.add("not replicated");
    }
    if (table.repairs() > 0) {
      notes.add(Words.count(table.repairs(), "repair"));
    }
    if (table.reason() != null) {
      notes.add(table.reason());
    }
    Instant verified = table.lastVerified();
    return List.of(
        table.database() + "." + table.table(),
        table.storedState(),
        table.size() == null ? "-" : size(table.size()),
        verified == null ? "never" : Words.brief(Duration.between(verified, now).abs()) + " ago",
        String.join("  ", notes));
  }

  /** An estimate is marked and rounded, so that it does not pass for a count. */
  static String size(RowCount size) {
    return size.exact()
        ? String.format(Locale.ROOT, "%,d", size.rows())
        : String.format(
            Locale.ROOT, "~%,d", new BigDecimal(size.rows(), new MathContext(2)).longValue());
  }

  private static String bar(long copied, long left, @Nullable Long millis) {
    return EtaEstimator.bar(copied, left, millis == null ? null : Duration.ofMillis(millis));
  }

  private void columns(List<List<String>> rows) {
    IntFunction<Integer> width =
        column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(1);
    String format =
        "    %%-%ds  %%-%ds  %%%ds  %%-%ds  %%s"
            .formatted(width.apply(0), width.apply(1), width.apply(2), width.apply(3));
    rows.forEach(row -> lines.add(format.formatted(row.toArray())));
  }
}
