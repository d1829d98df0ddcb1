package dev.lockstep.admin.cutover;

import dev.lockstep.admin.follow.Succession;
import dev.lockstep.admin.follow.WayBack;
import dev.lockstep.admin.objects.Migration;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A journal's entry in version 1, which moved one sink and repointed nothing. It is only read.
 *
 * @param reverse null unless the old side is to follow the new one
 */
record JournalV1(
    List<TableId> events,
    boolean byCommand,
    boolean switches,
    List<String> excluded,
    @Nullable Reverse reverse,
    String position,
    String drainedAt,
    long drainedMillis) {
  record Reverse(String sink, String topic, List<String> leftOut) {}

  /** Without the migration, the entry has no way back. */
  JournalEntry upgraded(String sink, @Nullable Migration migration) {
    Succession succession =
        reverse == null || migration == null
            ? new Succession(WayBack.NONE, List.of(), Map.of(), false)
            : Succession.ofOnePair(migration, reverse.sink(), reverse.topic(), reverse.leftOut());
    return new JournalEntry(
        JournalEntry.VERSION,
        false,
        List.of(sink),
        List.of(),
        events,
        byCommand,
        switches,
        excluded,
        succession,
        position,
        drainedAt,
        drainedMillis);
  }
}
