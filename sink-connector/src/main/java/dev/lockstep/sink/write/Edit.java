package dev.lockstep.sink.write;

import dev.lockstep.common.value.Row;
import dev.lockstep.sink.state.Replica;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * One row's change, ready to write.
 *
 * @param origin the record that it came in, kept only for a dead letter queue
 */
public record Edit(
    Replica replica,
    @Nullable Row before,
    @Nullable Row after,
    boolean cascades,
    @Nullable SinkRecord origin) {}
