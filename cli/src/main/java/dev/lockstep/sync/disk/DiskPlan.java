package dev.lockstep.sync.disk;

import static dev.lockstep.sync.disk.DiskBudget.RESERVE_BYTES;
import static dev.lockstep.sync.disk.DiskBudget.inWords;
import static java.util.stream.Collectors.joining;

import dev.lockstep.admin.Words;
import dev.lockstep.sync.disk.Reader.Condition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Decides, from one look at the disk and the readers, what is trimmed and how much each source may
 * write until the next look.
 *
 * <p>What an awaited reader needs is never trimmed. The retention, the backlog of a stopped reader
 * and that of a stalled one which would hold others up are kept while they fit, so that no source
 * waits for their sake.
 */
final class DiskPlan {
  private final DiskBudget budget;
  private final List<StreamLog> streams;
  private final List<Reader> readers;
  private final Instant now;
  private final long used;

  /** What the file system has left above the reserve. */
  private final long spare;

  private final Map<String, Long> trims = new HashMap<>();
  private final List<String> notices = new ArrayList<>();

  DiskPlan(
      DiskBudget budget, List<StreamLog> streams, List<Reader> readers, long free, Instant now) {
    this.budget = budget;
    this.streams = streams;
    this.readers = readers;
    this.now = now;
    this.used = streams.stream().mapToLong(StreamLog::bytes).sum();
    this.spare = free - RESERVE_BYTES;

    long excess = used - (Math.min(budget.bytes(), used + spare) - headroom());
    for (StreamLog stream : streams) {
      excess -= trimUnwanted(stream);
    }
    for (StreamLog stream : streams) {
      excess -= trimToFit(stream, excess);
    }
  }

  /** The offset before which each topic is to be trimmed. */
  Map<String, Long> trims() {
    return trims;
  }

  /** What the trims take that someone would have liked to keep. */
  List<String> notices() {
    return notices;
  }

  /** How many bytes may be written to a topic; zero if its writer must wait. */
  long allowance(String topic) {
    long room = budget.bytes() - used;
    if (room <= 0 && (trims.containsKey(topic) || !behind(topic).isEmpty())) {
      return 0;
    }
    return Math.max(0, Math.min(spare, Math.max(room, budget.segmentBytes())));
  }

  /** What a writer without an allowance waits for. */
  String awaited(String topic) {
    String behind =
        behind(topic).stream()
            .map(reader -> reader.name() + " " + reader.condition().awaited)
            .collect(joining(" and for "));
    if (spare > 0) {
      return "%s, because the stream fills the %s of --disk"
          .formatted(
              behind.isEmpty() ? "Kafka to delete what was trimmed" : behind,
              inWords(budget.bytes()));
    }
    return "room on the data directory's disk, which has less than %s free (make room there)%s"
        .formatted(inWords(RESERVE_BYTES), behind.isEmpty() ? "" : ", or for " + behind);
  }

  private long headroom() {
    return 2 * budget.segmentBytes();
  }

  /** The readers that have enough to do without more records. */
  private List<Reader> behind(String topic) {
    return streams.stream()
        .filter(stream -> stream.topic().equals(topic))
        .flatMap(
            stream ->
                readersOf(stream).stream()
                    .filter(reader -> isAwaited(reader, stream))
                    .filter(reader -> stream.bytesAfter(reader.pace()) > budget.segmentBytes()))
        .toList();
  }

  /** Whether the source waits rather than have this reader lose its backlog. */
  private boolean isAwaited(Reader reader, StreamLog stream) {
    return reader.condition() != Condition.STOPPED
        && !(isStuck(reader, stream)
            && readersOf(stream).stream().anyMatch(other -> flows(other, stream)));
  }

  private static boolean flows(Reader reader, StreamLog stream) {
    return reader.condition() != Condition.STOPPED && !isStuck(reader, stream);
  }

  /** A reader that has read all that there is stands still only because the source does. */
  private static boolean isStuck(Reader reader, StreamLog stream) {
    return reader.stalled() && stream.bytesAfter(reader.read()) > 0;
  }

  /** A stream without readers is kept for the first one to come. */
  private long trimUnwanted(StreamLog stream) {
    List<Reader> all = readersOf(stream);
    long wantedFrom =
        all.isEmpty()
            ? stream.start()
            : firstNeeded(all, reader -> isAwaited(reader, stream) || hasBacklog(reader, stream));
    return trim(stream, wantedFrom, segment -> !isRetained(segment), Long.MAX_VALUE);
  }

  private long trimToFit(StreamLog stream, long excess) {
    long from = startOf(stream);
    List<Reader> all = readersOf(stream);
    long awaitedFrom = firstNeeded(all, reader -> isAwaited(reader, stream));
    long freed = trim(stream, awaitedFrom, segment -> true, excess);
    long to = startOf(stream);
    String room = budget.bytes() < used + spare ? "--disk " + inWords(budget.bytes()) : "the disk";
    for (Reader reader : all) {
      if (from <= reader.firstNeeded() && reader.firstNeeded() < to) {
        notices.add(
            "%s %s, and %s has no more room for its backlog, which is dropped from offset %d on. %s"
                .formatted(
                    reader.name(),
                    reader.condition().stall,
                    room,
                    reader.firstNeeded(),
                    reader.condition().wayOn(reader.name())));
      }
    }
    if (stream.segments().stream().anyMatch(each -> each.start() < to && isRetained(each))) {
      notices.add(
          "The retention of %s does not fit in %s, so topic '%s' goes back only as far as there is room."
              .formatted(Words.brief(budget.retention()), room, stream.topic()));
    }
    return freed;
  }

  /** Takes the oldest segments that end before the offset, and returns their size. */
  private long trim(StreamLog stream, long before, Predicate<StreamLog.Segment> may, long enough) {
    long freed = 0;
    for (int i = 0; i < stream.segments().size() - 1 && freed < enough; i++) {
      StreamLog.Segment segment = stream.segments().get(i);
      long end = stream.segments().get(i + 1).start();
      if (end > before || !may.test(segment)) {
        break;
      } else if (end > startOf(stream)) {
        trims.put(stream.topic(), end);
        freed += segment.bytes();
      }
    }
    return freed;
  }

  private long startOf(StreamLog stream) {
    return trims.getOrDefault(stream.topic(), stream.start());
  }

  private boolean isRetained(StreamLog.Segment segment) {
    return !budget.retention().isZero()
        && segment.lastWritten().plus(budget.retention()).isAfter(now);
  }

  /** A backlog is of no use once its start is gone. */
  private static boolean hasBacklog(Reader reader, StreamLog stream) {
    return reader.firstNeeded() >= stream.start();
  }

  private static long firstNeeded(List<Reader> readers, Predicate<Reader> counted) {
    return readers.stream()
        .filter(counted)
        .mapToLong(Reader::firstNeeded)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  private List<Reader> readersOf(StreamLog stream) {
    return readers.stream().filter(reader -> reader.topic().equals(stream.topic())).toList();
  }
}
