package dev.lockstep.cli.tail;

import dev.lockstep.cli.io.Text;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;

/** How {@code tail} summarizes a control message. */
record Remark(String op, List<TableId> tables, String text) {

  static Remark on(Message message) {
    if (message instanceof Message.Resume resume) {
      return new Remark("resume", List.of(), "the source goes on after " + resume.position());
    } else if (message instanceof Message.Heartbeat beat) {
      return new Remark("heartbeat", List.of(), "read up to " + beat.position());
    } else if (message instanceof Message.Schemas schemas) {
      return new Remark(
          "schema",
          schemas.tables().stream().map(table -> table.definition().id()).toList(),
          schemas.setAside().stream()
              .map(table -> "set aside: " + table.table().dotted())
              .collect(Collectors.joining(", ")));
    } else if (message instanceof Message.Columns columns) {
      return new Remark(
          "layout", List.of(columns.table()), String.join(", ", columns.layout().names()));
    } else if (message instanceof Message.Range range) {
      return new Remark(
          "range",
          List.of(range.chunk().table()),
          Text.count(range.chunk().changedKeys().size(), "key") + " left aside");
    } else if (message instanceof Message.RangeEnd end) {
      return new Remark("range_end", List.of(), end.whole() ? "" : "withdrawn");
    } else if (message instanceof Message.Checksum checksum) {
      return new Remark(
          "checksum",
          List.of(checksum.chunk().table()),
          Text.count(checksum.digest().count(), "row"));
    } else if (message instanceof Message.Stalled stalled) {
      return new Remark("stalled", List.of(stalled.table()), stalled.reason());
    } else if (message instanceof Message.Recopy recopy) {
      return new Remark(
          "recopy", recopy.tables(), "for " + Objects.toString(recopy.connector(), "all sinks"));
    } else if (message instanceof Message.Notice notice) {
      return new Remark("notice", List.of(), notice.text());
    }
    return new Remark(message.getClass().getSimpleName().toLowerCase(Locale.ROOT), List.of(), "");
  }
}
