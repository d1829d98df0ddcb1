package dev.lockstep.sink.apply;

import dev.lockstep.sink.SinkConfig;
import dev.lockstep.sink.SinkMetrics;
import dev.lockstep.sink.verify.Requester;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.jspecify.annotations.Nullable;

/** What lasts across a task's attempts on its target. */
public record Context(
    SinkConfig config,
    Inbox inbox,
    TopicWatch topic,
    Requester requester,
    @Nullable ErrantRecordReporter deadLetters,
    SinkMetrics metrics) {}
