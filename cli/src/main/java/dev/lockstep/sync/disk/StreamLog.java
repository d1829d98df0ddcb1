package dev.lockstep.sync.disk;

import dev.lockstep.common.stream.Request;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * A stream's topic as it lies on the disk. The files are read because no API of Kafka tells how
 * many bytes lie before an offset.
 *
 * @param segments oldest first; the last one is still being written
 */
record StreamLog(String topic, List<Segment> segments) {
  private static final String PARTITION = "-0";
  private static final String SEGMENT = ".log";

  /** One of Kafka's log files, which is named after its first offset. */
  record Segment(long start, long bytes, Instant lastWritten) {}

  /** A topic is a stream if it has a requests topic, even after its connectors are deleted. */
  static List<StreamLog> allIn(Path logDirectory) throws IOException {
    String requests = Request.topicFor("") + PARTITION;
    List<StreamLog> streams = new ArrayList<>();
    try (DirectoryStream<Path> found = Files.newDirectoryStream(logDirectory, "*" + requests)) {
      for (Path each : found) {
        String topic = nameWithout(requests, each);
        List<Segment> segments = segmentsIn(logDirectory.resolve(topic + PARTITION));
        if (!segments.isEmpty()) {
          streams.add(new StreamLog(topic, segments));
        }
      }
    }
    streams.sort(Comparator.comparing(StreamLog::topic));
    return streams;
  }

  private static List<Segment> segmentsIn(Path partition) throws IOException {
    List<Segment> segments = new ArrayList<>();
    if (!Files.isDirectory(partition)) {
      return segments;
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(partition, "*" + SEGMENT)) {
      for (Path file : files) {
        try {
          BasicFileAttributes stat = Files.readAttributes(file, BasicFileAttributes.class);
          long start = Long.parseLong(nameWithout(SEGMENT, file));
          segments.add(new Segment(start, stat.size(), stat.lastModifiedTime().toInstant()));
        } catch (NoSuchFileException deleted) {
          // The broker has just deleted a trimmed segment.
        }
      }
    }
    segments.sort(Comparator.comparingLong(Segment::start));
    return segments;
  }

  private static String nameWithout(String suffix, Path file) {
    String name = file.getFileName().toString();
    return name.substring(0, name.length() - suffix.length());
  }

  long start() {
    return segments.get(0).start();
  }

  long bytes() {
    return bytesAfter(-1);
  }

  /** The size of the segments that follow the one with this offset. */
  long bytesAfter(long offset) {
    return segments.stream().filter(each -> each.start() > offset).mapToLong(Segment::bytes).sum();
  }
}
