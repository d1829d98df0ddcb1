package dev.lockstep.cli.tail;

import dev.lockstep.admin.Words;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;

/** How {@code tail} summarizes a control message. */
record ControlSummary(String op, List<TableId> tables, String text) {

  static ControlSummary on(Message message) {
    if (message instanceof Message.Resume resume) {
      return new ControlSummary(
          "resume", List.of(), "the source goes on after " + resume.position());
    } else if (message instanceof Message.Heartbeat beat) {
      return new ControlSummary("heartbeat", List.of(), "read up to " + beat.position());
    } else if (message instanceof Message.Schemas schemas) {
      return new ControlSummary(
          "schema",
          schemas.tables().stream().map(table -> table.definition().id()).toList(),
          schemas.setAside().stream()
              .map(table -> "set aside: " + table.table().dotted())
              .collect(Collectors.joining(", ")));
    } else if (message instanceof Message.Columns columns) {
      return new ControlSummary(
          "layout", List.of(columns.table()), String.join(", ", columns.layout().names()));
    } else if (message instanceof Message.Range range) {
      return new ControlSummary(
          "range",
          List.of(range.chunk().table()),
          Words.count(range.chunk().changedKeys().size(), "key") + " left aside");
    } else if (message instanceof Message.RangeEnd end) {
      return new ControlSummary("range_end", List.of(), end.whole() ? "" : "withdrawn");
    } else if (message instanceof Message.Checksum checksum) {
      return new ControlSummary(
          "checksum",
          List.of(checksum.chunk().table()),
          Words.count(checksum.digest().count(), "row"));
    } else if (message instanceof Message.Stalled stalled) {
      return new ControlSummary("stalled", List.of(stalled.table()), stalled.reason());
    } else if (message instanceof Message.Recopy recopy) {
      return new ControlSummary(
          "recopy", recopy.tables(), "for " + Objects.toString(recopy.connector(), "all sinks"));
    } else if (message instanceof Message.Notice notice) {
      return new ControlSummary("notice", List.of(), notice.text());
    }
    return new ControlSummary(
        message.getClass().getSimpleName().toLowerCase(Locale.ROOT), List.of(), "");
  }
}
