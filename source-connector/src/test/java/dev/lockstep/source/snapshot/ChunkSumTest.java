package dev.lockstep.source.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.position.Position;
import dev.lockstep.common.shape.TableShape;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.Buckets;
import dev.lockstep.common.table.KeyRange;
import dev.lockstep.common.table.TableId;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChunkSumTest {
  @Test
  void someBucketsOfATableWithoutAKeyHaveNoDigestForAShapeWithOtherColumns() {
    TableShape narrow = new TableShape(List.of("password"), null);
    Message.Chunk some =
        new Message.Chunk(
            new TableId("shop", "t"),
            "",
            KeyRange.ALL,
            List.of(),
            Position.parse("binlog.000001:4"),
            null,
            new Buckets(8, List.of(1)));

    assertThat(new ChunkSum(100, List.of(narrow), false).of(some).of(narrow)).isNull();
    assertThat(new ChunkSum(100, List.of(narrow), true).of(some).of(narrow)).isNotNull();
  }
}
