package dev.lockstep.sink.apply;

import dev.lockstep.sink.config.SinkConfig;
import dev.lockstep.sink.inbox.Inbox;
import dev.lockstep.sink.metrics.SinkMetrics;
import java.time.InstantSource;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.jspecify.annotations.Nullable;

/** What lasts across a task's attempts on its target. */
public record ApplyContext(
    SinkConfig config,
    Inbox inbox,
    StreamTopic topic,
    @Nullable ErrantRecordReporter deadLetters,
    SinkMetrics metrics,
    InstantSource clock) {}
